"""A scripted editor, which works on the project in the current folder through `mutascope lsp`."""

import asyncio
import os
import subprocess
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

MUTASCOPE = os.environ["MUTASCOPE"]
FILE = Path("my code é/ages.py").resolve()
DOCUMENT = types.TextDocumentIdentifier(FILE.as_uri())

editor = LanguageClient("editor", "1")
shown = {}
changed = asyncio.Event()
answers = []


@editor.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
def publish(parameters):
    shown[parameters.uri] = parameters.diagnostics
    changed.set()


@editor.feature(types.WINDOW_SHOW_MESSAGE)
def show(parameters):
    assert parameters.type == types.MessageType.Info, parameters.message


@editor.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
def ask(parameters):
    return parameters.actions[1] if answers.pop() else None


def marks():
    return {(it.range.start.line, it.code) for it in shown.get(DOCUMENT.uri, [])}


async def until(wanted):
    while marks() != wanted:
        changed.clear()
        try:
            await asyncio.wait_for(changed.wait(), 180)
        except asyncio.TimeoutError:
            raise AssertionError(f"wanted {wanted}, and has {marks()}") from None


async def act(line, title):
    place = types.Range(types.Position(line, 0), types.Position(line, 0))
    asked = types.CodeActionParams(DOCUMENT, place, types.CodeActionContext([]))
    actions = await editor.text_document_code_action_async(asked)
    command = next(it for it in actions if it.title.startswith(title))
    return await execute(command.command, *command.arguments)


async def execute(command, *arguments):
    return await editor.workspace_execute_command_async(types.ExecuteCommandParams(command, list(arguments)))


def type_in(text):
    version = types.VersionedTextDocumentIdentifier(version=2, uri=DOCUMENT.uri)
    change = types.TextDocumentContentChangeWholeDocument(text)
    editor.text_document_did_change(types.DidChangeTextDocumentParams(version, [change]))


async def work():
    text = FILE.read_bytes().decode()
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(DOCUMENT.uri, "python", 1, text))
    )
    subprocess.run([MUTASCOPE, "run"], check=True, capture_output=True)
    await until({(1, "survived"), (3, "pseudo-tested"), (7, "survived")})
    first = shown[DOCUMENT.uri][0]
    units = text.splitlines()[1].encode("utf-16-le")
    assert units[2 * first.range.start.character : 2 * first.range.end.character].decode("utf-16-le") == ">="
    assert "no test has `age == 18`" in first.message

    type_in("# New.\n" + text.replace("size > 9", "size > 8"))
    await until({(2, "survived"), (4, "pseudo-tested")})
    type_in(text)
    await until({(1, "survived"), (3, "pseudo-tested"), (7, "survived")})

    for arguments, cause in (
        (["--help"], "must be the id"),
        (["ffffffffff"], "give a path or more of an id"),
    ):
        try:
            await execute("mutascope.recheck", *arguments)
        except JsonRpcException as error:
            assert cause in error.message
        else:
            raise AssertionError(arguments)

    answers.extend([True, False])
    await act(3, "Accept")
    assert not Path("mutascope-accepted.toml").exists()
    await act(3, "Accept")
    assert "only speed or memory" in Path("mutascope-accepted.toml").read_text(encoding="utf-8")
    await until({(1, "survived"), (7, "survived")})

    tests = Path("tests/test_ages.py")
    tests.write_text(tests.read_text(encoding="utf-8") + "def test_edge():\n    assert ages.is_adult(18)\n")
    assert "now kill 1 of these 1" in await act(1, "Recheck")
    await until({(7, "survived")})

    before = set(Path("tests").glob("*.py"))
    said = await act(7, "Write a test")
    assert set(Path("tests").glob("*.py")) > before, said
    for written in set(Path("tests").glob("*.py")) - before:
        written.unlink()

    with subprocess.Popen([MUTASCOPE, "watch"], stderr=subprocess.PIPE, text=True) as watch:
        try:
            next(line for line in watch.stderr if "Watching" in line)
            text += "\r\ndef spare(n):\r\n    return n\r\n"
            FILE.write_bytes(text.encode())
            type_in(text)
            await until({(7, "survived"), (9, "not-covered")})
        finally:
            watch.terminate()


async def main():
    # The editor starts it elsewhere, and names the project.
    await editor.start_io(MUTASCOPE, "lsp", cwd=Path.cwd().parent / "..")
    await editor.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=Path.cwd().as_uri())
    )
    editor.initialized(types.InitializedParams())
    try:
        await work()
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()
    assert editor._server.returncode == 0


asyncio.run(main())
