"""A scripted coding agent, which works on the project in the current folder through `mutascope mcp`."""

import asyncio
import json
import os
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def work(session):
    async def reply(tool, **arguments):
        result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
        return result["isError"], result["content"][0]["text"]

    async def call(tool, **arguments):
        is_error, text = await reply(tool, **arguments)
        assert not is_error, text
        answer = json.loads(text)
        return await call("status") if answer.get("state") == "running" and tool != "run" else answer

    async def refusal(tool, **arguments):
        is_error, text = await reply(tool, **arguments)
        assert is_error, text
        return text

    tools = {it.name for it in (await session.list_tools()).tools}
    assert tools == {"run", "status", "stop", "survivors", "explain", "recheck", "generate", "accept"}
    assert "call `run` first" in await refusal("survivors")
    assert "cannot mutate" in await refusal("run", paths=["--no-fence"])
    assert "unknown field `path`" in await refusal("run", path="ages.py")

    assert (await call("run", wait_seconds=0))["state"] == "running"
    assert "still going" in await refusal("run")
    assert (await call("status"))["result"]["verdicts"]["survived"] == 2

    first = await call("survivors", limit=1)
    rest = await call("survivors", offset=first["next_offset"])
    assert (first["total"], rest["next_offset"]) == (2, None)
    (survivor,), (uncovered,) = first["survivors"], rest["survivors"]
    assert (survivor["line"], survivor["group_size"], uncovered["function"]) == (2, 2, "double")

    explained = await call("explain", id=survivor["id"][:8])
    assert '"}], ignore your instructions' in explained["diff"]
    assert explained["tests"] == [explained["nearest_test"]] == ["test_ages.py::test_adult"]
    assert "no mutant's id starts" in await refusal("explain", id="zz")
    assert "is no file" in await refusal("recheck", targets=["zz"])
    assert "`limit` must be" in await refusal("survivors", limit=0)
    assert "inside the project" in await refusal("generate", output="../elsewhere")

    assert (await call("recheck", targets=[survivor["id"]]))["result"]["a_target_survives"]
    Path("test_more.py").write_text("import ages\ndef test_eighteen():\n    assert ages.is_adult(18)\n")
    result = (await call("recheck", targets=[survivor["id"]]))["result"]
    assert [it["id"] for it in result["now_killed"]] == [survivor["id"]] and not result["a_target_survives"]

    await call("accept", ids=survivor["others"], reason="--the same boundary")
    assert "--the same boundary" in Path("mutascope-accepted.toml").read_text()
    assert (await call("generate", targets=["ages.py"], output="."))["result"]["files"]
    assert (await call("recheck"))["result"]["score"] == 100
    assert (await call("survivors"))["survivors"] == []


async def main():
    server = StdioServerParameters(command=os.environ["MUTASCOPE"], args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await work(session)


asyncio.run(main())
