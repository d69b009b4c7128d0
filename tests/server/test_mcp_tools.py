import asyncio
import json
import os
import sys
from dataclasses import replace

import family
from mcp import Client, StdioServerParameters
from table_answers import SALES

from hoptrail.answering.answer import Answer
from hoptrail.server.excerpts import MOST_BYTES, answer_excerpt, graph_excerpt, text


def test_the_sdks_client_gets_the_answers_of_the_api(
    engine, family_file, family_model, unseen_questions
):
    arguments = ["-m", "hoptrail", "mcp", str(family_file), "--model", str(family_model)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    questions, strays = [record["question"] for record in unseen_questions[:16]], []

    async def stray(message):
        """A line on standard output that is no message arrives here, as an exception."""
        strays.append(message)

    async def session():
        async with Client(command, message_handler=stray) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {
                "ask",
                "next_steps",
                "run_plan",
                "search_names",
                "describe_graph",
            }
            assert all(tool.annotations.read_only_hint for tool in tools)

            calls = (client.call_tool("ask", {"question": question}) for question in questions)
            for question, reply in zip(questions, await asyncio.gather(*calls), strict=True):
                expected = engine.ask(question).to_json()
                assert {field: reply.structured_content[field] for field in expected} == expected
                assert json.loads(reply.content[0].text) == reply.structured_content

            asked = engine.ask(questions[0])
            place = {"question": asked.question, "steps": asked.steps, "at": 1, "replace": True}
            first = (await client.call_tool("next_steps", place)).structured_content
            rest = await client.call_tool("next_steps", place | {"offset": first["next_offset"]})
            offers = [*first["offers"], *rest.structured_content["offers"]]
            assert [offer["steps"] for offer in offers] == [
                x.steps for x in engine.next_steps(**place)
            ]
            reply = await client.call_tool("run_plan", {"steps": offers[0]["steps"]})
            assert reply.structured_content["sparql"] == engine.run(offers[0]["steps"]).sparql
            reply = await client.call_tool("run_plan", {"steps": {"version": 1, "plan": [{}]}})
            assert reply.is_error and "plan[0]" in reply.content[0].text

            for bad, cause in (
                ({"question": "Who?", "topics": ["Ashmeer"]}, "'Ashmere'"),
                ({"question": "Who?", "topics": [[]] * 32}, "at most 32 names"),
                ({"question": " "}, "blank"),
                ({"question": "a" * 100_000}, "1000"),
            ):
                reply = await client.call_tool("ask", bad)
                assert reply.is_error and cause in reply.content[0].text
                assert len(reply.content[0].text) < MOST_BYTES

            found = await client.call_tool("search_names", {"query": family.PEOPLE[0][:-1]})
            topic = {"id": found.structured_content["names"][0]["id"]}
            reply = await client.call_tool("ask", {"question": "Born where?", "topics": [topic]})
            assert reply.structured_content["entities"][0]["id"] == family.PEOPLE[0]

            summary = (await client.call_tool("describe_graph", {})).structured_content
            assert summary["triples"] == 285 and len(summary["relation_details"]) == 5

    asyncio.run(session())
    assert not strays


def test_a_large_answer_comes_in_bounded_parts_that_lose_nothing():
    nodes = tuple({"id": f"urn:{'é' * 150}{n}", "name": f"N{n}"} for n in range(500))
    evidence = tuple((node["id"], "part_of", "whole") for node in nodes)
    answer = Answer(id="1", question="?", status="answered", answers=nodes, evidence=evidence)
    offset, gathered = 0, []
    while offset is not None:
        reply = answer_excerpt(answer.to_json(), offset, str)
        assert len(text(reply).encode()) <= MOST_BYTES
        assert (reply["count"], reply["complete"], reply["evidence_complete"]) == (
            500,
            False,
            False,
        )
        gathered += reply["answers"]
        offset = reply["next_offset"]
    assert gathered == list(nodes)


def test_huge_texts_are_cut_and_unnamed_nodes_described():
    items = ({"value": "\x00" * 10**6}, {"id": "n1", "name": None})
    answer = Answer(id="1", question="?", status="answered", answers=items, sparql="x" * 10**6)
    reply = answer_excerpt(answer.to_json(), 0, str)
    assert len(text(reply).encode()) <= MOST_BYTES and reply["shortened"]
    rest = answer_excerpt(answer.to_json(), 1, "a call {}".format)
    assert rest["answers"][0]["description"] == "a call n1"


def test_many_relations_come_in_bounded_parts():
    relation = {"words": "w" * 900, "synonyms": [], "triples": 1, "example": None, "hidden": False}
    relations = [relation | {"id": str(n)} for n in range(200)]
    counts = dict.fromkeys(("triples", "nodes", "relations", "types", "trained"), 1)
    summary = counts | {"examples": [], "type_details": [], "relation_details": relations}
    offset, gathered = 0, []
    while offset is not None:
        reply = graph_excerpt(summary, offset)
        assert len(text(reply).encode()) <= MOST_BYTES
        gathered += [relation["id"] for relation in reply["relation_details"]]
        offset = reply["next_offset"]
    assert gathered == [relation["id"] for relation in relations]


def test_a_large_table_comes_in_pages_of_whole_rows():
    small = SALES.to_json()
    assert small.items() <= answer_excerpt(small, 0, str).items()
    rows = tuple(({"value": f"{n // 2} " * 90}, None, None, {"value": n}) for n in range(300))
    table = replace(SALES, rows=rows, numeric=(None, None, None, tuple(range(300)))).to_json()
    offset, gathered = 0, []
    while offset is not None:
        reply = answer_excerpt(table, offset, str)
        assert len(text(reply).encode()) <= MOST_BYTES
        assert (reply["count"], reply["complete"], reply["cut_at_limit"]) == (300, False, True)
        assert reply["columns"] == table["columns"] and reply["answers"][0] == reply["rows"][0][0]
        assert reply["numeric"][3] == [row[3]["value"] for row in reply["rows"]]
        gathered += reply["rows"]
        offset = reply["next_offset"]
    assert gathered == table["rows"]


def test_a_plan_is_sent_whole_or_not_at_all():
    def excerpt(length):
        start = {"step": "start", "terms": [{"value": "x" * length}]}
        steps = {"version": 1, "plan": [start, {"step": "stop"}]}
        answer = Answer(id="1", question="?", status="answered", steps=steps)
        return steps, answer_excerpt(answer.to_json(), 0, str)

    steps, reply = excerpt(MOST_BYTES // 2)
    assert reply["steps"] == steps
    steps, reply = excerpt(MOST_BYTES)
    assert reply["steps"] is None and reply["shortened"]
