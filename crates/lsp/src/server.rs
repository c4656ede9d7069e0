use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use model::{Context, Error, Result};
use project::Project;
use serde_json::{Value, json};
use system::RealPath;
use url::Url;

use crate::action::Action;
use crate::board::Board;
use crate::task::Task;

const LOOK_EVERY: Duration = Duration::from_millis(200);
const WHOLE_TEXT: u8 = 1;
const ERROR: u8 = 1;
const INFO: u8 = 3;

/// The editor's workspace is the project, unless the server was started in a folder of that workspace.
pub fn serve(started_in: Project) -> Result<()> {
    let (connection, threads) = Connection::stdio();
    let not_an_editor = |error| Error::Usage(format!("`mutascope lsp` is for an editor to start: {error}"));
    let (request, parameters) = connection.initialize_start().map_err(not_an_editor)?;
    let workspace = [&parameters["workspaceFolders"][0]["uri"], &parameters["rootUri"]];
    let project = match workspace.into_iter().find_map(|it| path_of(it.as_str()?)) {
        Some(folder) if !started_in.root.starts_with(&folder) => {
            Project { is_fenced: started_in.is_fenced, ..Project::around(&folder)? }
        }
        _ => started_in,
    };
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT},
        "codeActionProvider": true,
        "executeCommandProvider": {"commands": Action::ALL.map(Action::command)},
    });
    let about = json!({"name": "mutascope", "version": env!("CARGO_PKG_VERSION")});
    let answer = json!({"capabilities": capabilities, "serverInfo": about});
    connection.initialize_finish(request, answer).map_err(not_an_editor)?;
    let (board, uris, questions) = (Board::new(project), HashMap::new(), HashMap::new());
    let takes_literals =
        parameters["capabilities"]["textDocument"]["codeAction"]["codeActionLiteralSupport"].is_object();
    Server { connection, takes_literals, board, uris, questions, tasks: Vec::new() }.run()?;
    threads.join().cannot("talk to the editor")
}

fn path_of(uri: &str) -> Option<PathBuf> {
    let path = Url::parse(uri).ok()?.to_file_path().ok()?;
    Some(path.real().unwrap_or(path))
}

struct Server {
    connection: Connection,
    /// Whether the editor takes a code action that is more than a command.
    takes_literals: bool,
    board: Board,
    /// The editor's own name for each file that it has opened, which may lead through a link.
    uris: HashMap<PathBuf, String>,
    /// For each question about a reason, the request that waits for it, and the id to accept.
    questions: HashMap<RequestId, (RequestId, String)>,
    tasks: Vec<Task>,
}

impl Server {
    fn run(mut self) -> Result<()> {
        loop {
            system::interrupt::check()?;
            self.follow_the_store();
            self.finish_tasks()?;
            match self.connection.receiver.recv_timeout(LOOK_EVERY) {
                Ok(Message::Request(request)) => self.answer(request),
                Ok(Message::Notification(it)) if it.method == "exit" => return Ok(()),
                Ok(Message::Notification(it)) => self.note(it),
                Ok(Message::Response(response)) => self.take_reason(response),
                Err(error) if error.is_disconnected() => return Ok(()),
                Err(_) => {}
            }
        }
    }

    /// An editor that has gone is noticed on receiving.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }

    fn reply(&self, request: RequestId, result: Value) {
        self.send(Response::new_ok(request, result));
    }

    fn refuse(&self, request: RequestId, code: ErrorCode, message: String) {
        self.send(Response::new_err(request, code as i32, message));
    }

    fn say(&self, kind: u8, message: &str) {
        self.send(Notification::new("window/showMessage".into(), json!({"type": kind, "message": message})));
    }

    fn follow_the_store(&mut self) {
        match self.board.renew() {
            Ok(files) => files.iter().for_each(|it| self.publish(it)),
            Err(error) => self.say(ERROR, &format!("mutascope: {error}")),
        }
    }

    fn publish(&self, path: &Path) {
        let uri = self.uris.get(path).cloned().or_else(|| Url::from_file_path(path).ok().map(String::from));
        let Some(uri) = uri else { return };
        let diagnostics = Vec::from_iter(self.board.diagnostics(path).into_iter().map(|it| it.1));
        let parameters = json!({"uri": uri, "diagnostics": diagnostics});
        self.send(Notification::new("textDocument/publishDiagnostics".into(), parameters));
    }

    fn note(&mut self, Notification { method, params }: Notification) {
        let text = match &*method {
            "textDocument/didOpen" => params["textDocument"]["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|it| it.last()?["text"].as_str())
            }
            "textDocument/didClose" => None,
            "$/cancelRequest" => {
                return self
                    .tasks
                    .iter_mut()
                    .filter(|it| json!(it.request) == params["id"])
                    .for_each(Task::interrupt);
            }
            _ => return,
        };
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let Some(path) = path_of(uri) else { return };
        match text {
            Some(text) => self.board.buffers.insert(path.clone(), text.into()),
            None => self.board.buffers.remove(&path),
        };
        self.uris.insert(path.clone(), uri.into());
        self.publish(&path);
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        match &*method {
            "textDocument/codeAction" => self.reply(id, json!(self.actions(&params))),
            "workspace/executeCommand" => {
                if let Err(message) = self.execute(id.clone(), &params) {
                    self.refuse(id, ErrorCode::InvalidParams, message);
                }
            }
            "shutdown" => {
                self.tasks.clear();
                self.reply(id, Value::Null);
            }
            _ => self.refuse(id, ErrorCode::MethodNotFound, format!("mutascope has no `{method}`")),
        }
    }

    fn actions(&self, asked: &Value) -> Vec<Value> {
        let is_wanted = asked["context"]["only"].as_array().is_none_or(|it| it.contains(&json!("quickfix")));
        let path = asked["textDocument"]["uri"].as_str().and_then(path_of).filter(|_| is_wanted);
        let line = |it: &Value, end: &str| it["range"][end]["line"].as_u64();
        let lines = line(asked, "start")..=line(asked, "end");
        let all = path.into_iter().flat_map(|it| self.board.diagnostics(&it));
        let actions =
            all.filter(|it| lines.contains(&line(&it.1, "start"))).flat_map(|(marker, diagnostic)| {
                Action::ALL.map(|action| {
                let title = format!("{}: {}", action.title(), marker.subject);
                let command = json!({"title": title, "command": action.command(), "arguments": [marker.id]});
                if !self.takes_literals {
                    return command;
                }
                json!({"title": title, "kind": "quickfix", "diagnostics": [diagnostic], "command": command})
            })
            });
        actions.collect()
    }

    fn execute(&mut self, request: RequestId, asked: &Value) -> std::result::Result<(), String> {
        let action = Action::ALL.into_iter().find(|it| asked["command"] == it.command());
        let action = action.ok_or_else(|| format!("mutascope has no command {}", asked["command"]))?;
        let (id, reason) = (asked["arguments"][0].as_str(), asked["arguments"][1].as_str());
        let id = id.filter(|it| !it.is_empty() && it.chars().all(|it| it.is_ascii_hexdigit()));
        let id = id.ok_or("the first argument must be the id of a mutant or a function")?;
        if action != Action::Accept || reason.is_some() {
            self.start(request, action, id, reason.unwrap_or_default());
            return Ok(());
        }
        let question = json!({
            "type": INFO,
            "message": format!("Why does it not matter? You can reword the reason in {}.", model::LEDGER_FILE),
            "actions": Action::REASONS.map(|it| json!({"title": it})),
        });
        let number = RequestId::from(format!("reason for {request}"));
        self.questions.insert(number.clone(), (request, id.into()));
        self.send(Request::new(number, "window/showMessageRequest".into(), question));
        Ok(())
    }

    fn take_reason(&mut self, response: Response) {
        let Some((request, id)) = self.questions.remove(&response.id) else { return };
        match response.response_result.unwrap_or_default()["title"].as_str() {
            Some(reason) => self.start(request, Action::Accept, &id, reason),
            None => self.reply(request, Value::Null),
        }
    }

    fn start(&mut self, request: RequestId, action: Action, id: &str, reason: &str) {
        let arguments = action.arguments(&self.board.run, id, reason);
        match Task::start(&self.board.project, request.clone(), &arguments) {
            Ok(task) => self.tasks.push(task),
            Err(error) => {
                self.refuse(request, ErrorCode::RequestFailed, format!("cannot start mutascope: {error}"))
            }
        }
    }

    fn finish_tasks(&mut self) -> Result<()> {
        for mut task in std::mem::take(&mut self.tasks) {
            match task.outcome().cannot("wait for a command")? {
                None => self.tasks.push(task),
                Some(it) if it.has_failed => {
                    self.refuse(task.request.clone(), ErrorCode::RequestFailed, it.said)
                }
                Some(it) => {
                    self.follow_the_store();
                    self.say(INFO, &it.said);
                    self.reply(task.request.clone(), it.said.into());
                }
            }
        }
        Ok(())
    }
}
