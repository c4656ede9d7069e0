//! Private database servers. Each lives in a temporary folder, and listens there and on a free port of loopback.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::must;

const NOBODY: u32 = 65534;

/// None on a machine that does not have it, unless that is CI.
fn find(program: &str) -> Option<PathBuf> {
    let debians =
        fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|it| it.path().join("bin"));
    let path = std::env::var_os("PATH").unwrap();
    let folders = debians.chain(std::env::split_paths(&path)).chain(["/usr/sbin".into()]);
    let found = Vec::from_iter(folders).into_iter().map(|it| it.join(program)).find(|it| it.exists());
    assert!(found.is_some() || std::env::var_os("CI").is_none(), "CI needs {program}");
    found
}

pub struct Server {
    folder: TempDir,
    pub port: u16,
    process: Option<Child>,
}

impl Server {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), Permissions::from_mode(0o777)).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        Self { folder, port, process: None }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Servers refuse to run as root.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env_clear().env("PATH", "/usr/sbin:/usr/bin:/bin");
        if self.folder().metadata().unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        command
    }

    fn serve(mut self, command: &mut Command, is_ready: impl Fn(&Self) -> bool) -> Self {
        self.process = Some(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let began = Instant::now();
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() || !is_ready(&self) {
            assert!(began.elapsed() < Duration::from_secs(120), "{command:?} does not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }

    /// Its socket lets anyone in, and its port asks for a password. It offers TLS, as Debian's does.
    pub fn postgres() -> Option<Self> {
        let (server, initdb) = (Self::new(), find("initdb")?);
        let setup = ["-D", "data", "--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256"];
        fs::write(server.folder().join("password"), "unused").unwrap();
        must(server.command(&initdb).args(setup).args(["--pwfile=password", "--encoding=UTF8", "--no-sync"]));
        let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost \
                           -keyout data/server.key -out data/server.crt";
        must(server.command(&find("openssl")?).args(certificate.split_whitespace()));
        let mut command = server.command(&initdb.with_file_name("postgres"));
        command
            .args(["-D", "data", "-F", "-l", "-h", "127.0.0.1", "-p", &server.port.to_string(), "-k"])
            .arg(server.folder());
        Some(
            server
                .serve(&mut command, |it| it.postgres_tool("pg_isready").output().unwrap().status.success()),
        )
    }

    pub fn postgres_variables(&self) -> [(&'static str, PathBuf); 3] {
        [
            ("PGHOST", self.folder().into()),
            ("PGPORT", self.port.to_string().into()),
            ("PGUSER", "postgres".into()),
        ]
    }

    pub fn postgres_tool(&self, name: &str) -> Command {
        let mut command = Command::new(find(name).unwrap());
        command.envs(self.postgres_variables());
        command
    }

    pub fn psql(&self, database: &str, sql: &str) -> String {
        must(self.postgres_tool("psql").args(["-XAtq", "-d", database, "-c", sql]))
    }

    pub fn redis() -> Option<Self> {
        let server = Self::new();
        let mut command = server.command(&find("redis-server")?);
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &server.port.to_string()]);
        Some(server.serve(&mut command, |_| true))
    }

    pub fn redis_cli(&self, database: u8, command: &str) -> String {
        let place = ["-p", &self.port.to_string(), "-n", &database.to_string()];
        must(Command::new(find("redis-cli").unwrap()).args(place).args(command.split(' ')))
    }

    pub fn mariadb() -> Option<Self> {
        let server = Self::new();
        let data = format!("--datadir={}", server.folder().join("data").display());
        let small = ["--no-defaults", &data, "--innodb-log-file-size=4M", "--innodb-flush-method=nosync"];
        let setup = ["--skip-test-db", "--auth-root-authentication-method=normal"];
        must(server.command(&find("mariadb-install-db")?).args(small).args(setup));
        let mut command = server.command(&find("mariadbd")?);
        command.args(small).args([
            "--bind-address=127.0.0.1",
            "--socket=socket",
            &format!("--port={}", server.port),
        ]);
        Some(server.serve(&mut command, |_| true))
    }

    pub fn mariadb_sql(&self, sql: &str) -> String {
        let place = ["--no-defaults", "-uroot", "-h127.0.0.1", &format!("-P{}", self.port), "-BNe", sql];
        must(Command::new(find("mariadb").unwrap()).args(place))
    }
}

impl Drop for Server {
    /// At SIGQUIT each of them ends at once, and takes its own processes with it. Redis ignores that signal if
    /// the tests do, as a shell's background job does.
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            for signal in ["-QUIT", "-TERM"] {
                let _ = Command::new("kill").args([signal, &process.id().to_string()]).status();
            }
            let _ = process.wait();
        }
    }
}
