"""Stored files lose nothing, whatever is done to them or to their writer."""

import contextlib
import errno
import fcntl
import json
import os
import random
import resource
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, command, eventually, run, run_json, running

from ggp.errors import RecordError
from ggp.records.files import Recorder
from ggp.records.journal import Journal
from ggp.records.lines import json_lines, read_stored
from ggp.records.verification import verified_matches
from ggp.system.files import decode, plain_text
from ggp.system.outputs import OutputFile

RECORD = ROOT / "tests/data/match-format-1.jsonl"
TOURNAMENT = ("tournament", "tictactoe", "--player", "one=random", "--player", "two=random", "--seed", 1)
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"]
RESAVINGS = {
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be, no last line end": lambda text: text.rstrip().encode("utf-16-be"),
    "title and note": lambda text: f"Our league\n\n{text}so far".encode("utf-8-sig"),
    "formatted": lambda text: "\n".join(json.dumps(json.loads(line), indent=1) for line in text.splitlines()).encode(),
    "cut": lambda text: (text + text.splitlines()[-1][:30]).encode(),
    "nulls": lambda text: text.encode() + bytes(30),
}


def stored(path):
    return [line.fields for line in json_lines(path, read_stored(path))]


@settings(max_examples=150)
@given(st.integers(0, 1 << 30))
def test_no_finished_entry_is_lost(seed):
    """Writers take turns with editors, with `cat`, and with crashes that cut the entry being written."""
    rng, finished = random.Random(seed), []

    def entry():
        return {"n": rng.random() * -1e-9, "text": rng.choice(['a"b\\', "é😀", ""]), "more": [True, None, {"k": 1}]}

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        for _ in range(8):
            before = path.read_bytes() if path.exists() else b""
            with contextlib.closing(Journal(path)) as journal:
                for _ in range(rng.randint(1, 3)):
                    finished.append(entry())
                    journal.append(finished[-1])
            assert path.read_bytes().startswith(before)
            text, line = plain_text(decode(path.read_bytes())), json.dumps(other := entry())
            if rng.random() < 0.3:
                finished.append(other)
                text += line + rng.choice(["", "\n", "\n\n"])
            elif rng.random() < 0.7:
                text += line[: rng.randrange(len(line))]
            path.write_bytes(text.replace("\n", rng.choice(["\n", "\r", "\r\n"])).encode(rng.choice(ENCODINGS)))
            assert stored(path) == finished


def test_no_finished_entry_is_lost_when_the_writer_is_killed(tmp_path):
    script = """import itertools, pathlib, sys
from ggp.records.journal import Journal
journal = Journal(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    journal.append({"run": sys.argv[2], "number": number, "filling": "x" * 5_000})
    print(number, flush=True)"""
    rng, finished = random.Random(0), set()
    for name in "abc":
        with subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / "file", name], stdout=subprocess.PIPE
        ) as writer:
            finished |= {(name, int(writer.stdout.readline())) for _ in range(rng.randint(1, 99))}
            writer.kill()
    assert finished <= {(entry["run"], entry["number"]) for entry in stored(tmp_path / "file")}


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    """The text of the results after one round, and the standings after two."""
    path = tmp_path_factory.mktemp("league") / "results"
    run("ggp", *TOURNAMENT, "--results", path)
    return path.read_text(), run_json("ggp", *TOURNAMENT, "--results", path, "--rounds", 2)


@pytest.mark.parametrize("how", RESAVINGS)
@pytest.mark.slow
def test_results_that_were_saved_anew_resume(how, league, tmp_path):
    (path := tmp_path / "results").write_bytes(before := RESAVINGS[how](league[0]))
    assert run_json("ggp", *TOURNAMENT, "--results", path, "--rounds", 2) == league[1]
    assert path.read_bytes().startswith(before)
    assert len(stored(path)) == 5


@pytest.mark.parametrize("how", RESAVINGS)
def test_a_record_that_was_saved_anew_replays(how, tmp_path):
    (tmp_path / "record").write_bytes(RESAVINGS[how](RECORD.read_text()))
    [(_, record)], [(_, original)] = verified_matches(tmp_path / "record"), verified_matches(RECORD)
    assert record.entries() == original.entries()


@pytest.mark.parametrize("content", [b"my notes", b'{"mine": 1}', bytes(range(256)), RECORD.read_bytes()], ids=range(4))
@pytest.mark.slow
def test_another_file_is_refused_and_left_as_it_was(content, tmp_path):
    (tmp_path / "mine").write_bytes(content)
    assert "mine" in run("ggp", *TOURNAMENT, "--results", tmp_path / "mine", status=1).stderr
    assert (tmp_path / "mine").read_bytes() == content


def test_only_a_file_that_it_made_is_removed_for_being_empty(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "device").symlink_to(os.devnull)
    for name in ("empty", "device", "new"):
        Journal(tmp_path / name).close()
    assert {path.name for path in tmp_path.glob("[a-z]*")} == {"empty", "device"}


def test_a_second_writer_is_refused_by_name(tmp_path):
    (tmp_path / "alias").symlink_to(tmp_path / "league")
    with contextlib.closing(Journal(tmp_path / "league")):
        assert "alias is in use" in run("ggp", *TOURNAMENT, "--results", tmp_path / "alias", status=1).stderr
        with pytest.raises(RecordError, match="league is in use"):
            Recorder(tmp_path / "league", resume=True)


@pytest.mark.slow
def test_a_failed_write_leaves_the_old_output_whole(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60))

    for words in ((*TOURNAMENT, "--csv", tmp_path / "table"), ("replay", RECORD, "--html", tmp_path / "page")):
        run("ggp", *words)
        words[-1].chmod(0o600)
        before = words[-1].read_bytes()
        assert "cannot write" in run("ggp", *words, status=1, preexec_fn=small_disk).stderr
        assert words[-1].read_bytes() == before
        run("ggp", *words)
        assert stat.S_IMODE(words[-1].stat().st_mode) == 0o600
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("option", ["--csv", "--results", "--record"])
@pytest.mark.slow
def test_an_output_that_cannot_be_written_is_found_before_the_work(option, tmp_path):
    errors = run("ggp", *TOURNAMENT, option, tmp_path / "missing/file", status=1).stderr
    assert ("cannot write" in errors, "played" in errors) == (True, False)


def test_whatever_a_player_proposes_can_be_read_back(tmp_path):
    options = "--player", "candidate=players:Boundless", "--record", tmp_path / "record"
    played = run("ggp", "match", "montyhall", *options, "--json", cwd=ROOT / "tests").stdout
    assert run("ggp", "replay", tmp_path / "record", "--json", "--html", tmp_path / "page").stdout == played


@pytest.mark.parametrize(
    ("old", "new"),
    [('"player": 100}', '"player": 95}'), ('"moves": {', '"moves": {{'), ('"version": 1', '"version": 9')],
)
def test_one_false_match_does_not_stop_the_others(old, new, tmp_path):
    text = RECORD.read_text()
    (tmp_path / "joined").write_text(text + text.replace(old, new, 1) + text)
    result = run("ggp", "replay", tmp_path / "joined", "--json", status=1)
    assert [json.loads(line)["steps"] for line in result.stdout.splitlines()] == [5, 5]
    assert "error: " in result.stderr


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
@pytest.mark.slow
def test_a_match_that_was_stopped_before_its_first_entry_can_be_run_again(stop, status, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time, ggp.player\nclass Slow(ggp.player.RandomPlayer):\n"
        "    _warm_up = classmethod(lambda cls, game: os.path.exists('hurry') or time.sleep(100))"
    )
    words = "match", "montyhall", "--player", "candidate=slow:Slow", "--record", "record"
    with running("ggp", *words, ready="", cwd=tmp_path) as process:
        eventually((tmp_path / "record").exists)
        process.send_signal(stop)
        assert process.wait() == status
    (tmp_path / "hurry").touch()
    run("ggp", *words, cwd=tmp_path)
    assert len(stored(tmp_path / "record")) == 5


@pytest.mark.slow
def test_a_tournament_keeps_a_record(tmp_path):
    for rounds in (1, 2):
        run("ggp", *TOURNAMENT, "--rounds", rounds, "--results", tmp_path / "results", "--record", tmp_path / "record")
    replayed = [match["goals"] for match in run_json("ggp", "replay", tmp_path / "record")]
    assert replayed == [result["goals"] for result in stored(tmp_path / "results")[1:]]


@pytest.mark.slow
def test_a_tournament_goes_on_with_the_bundled_rules_that_it_started_with(league, tmp_path):
    (tmp_path / "results").write_text(league[0].replace("(role x)", "(role x) (init decoration)"))
    assert "2 matches played" in run("ggp", *TOURNAMENT, "--results", tmp_path / "results").stderr


@pytest.mark.parametrize("content", ["".encode("utf-16"), b'{"n": 0}\n' + bytes(8)], ids=["mark", "nulls"])
def test_entries_follow_a_bare_mark_or_nulls(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    for number in (1, 22):
        with contextlib.closing(Journal(tmp_path / "file")) as journal:
            journal.append({"n": number})
    assert stored(tmp_path / "file")[-2:] == [{"n": 1}, {"n": 22}]


@pytest.mark.slow
def test_a_tournament_resumes_after_its_rules_were_respelt(tmp_path):
    rules = (ROOT / "games/kuhn-poker.gdl").read_text()
    for text in (rules, rules.upper()):
        (tmp_path / "game.gdl").write_text(text)
        errors = run("ggp", "tournament", tmp_path / "game.gdl", *TOURNAMENT[2:], "--results", tmp_path / "r").stderr
    assert "2 matches played, 0 to go" in errors


@pytest.mark.parametrize(
    "words",
    [
        ("ggp", "solve", "tictactoe", "--output"),
        ("ggp", *TOURNAMENT, "--csv"),
        ("ggp", "replay", RECORD, "--json", "--html"),
        ("ggp", "match", "tictactoe", "--player", "x=random", "--player", "o=random", "--record"),
        ("mastermind", "solve", "--pegs", 2, "--colors", 2, "--output"),
    ],
    ids=lambda words: f"{words[0]} {words[1]}",
)
@pytest.mark.slow
def test_files_are_written_though_nobody_reads_the_output(words, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    subprocess.run([*command(words[0]), *map(str, words[1:]), tmp_path / "file"], stdout=writing, timeout=280)
    os.close(writing)
    assert (tmp_path / "file").stat().st_size
    if "--record" in words:
        assert stored(tmp_path / "file")[-1]["reason"] == "finished"


@pytest.mark.slow
def test_a_table_that_the_user_has_added_to_is_kept(tmp_path):
    for _ in range(2):
        run("ggp", *TOURNAMENT, "--csv", table := tmp_path / "table.csv")
    table.write_bytes(changed := table.read_bytes().replace(b"\r\n", b",mine\r\n"))
    assert "exists already" in run("ggp", *TOURNAMENT, "--csv", table, status=1).stderr
    assert table.read_bytes() == changed


def test_an_output_replaces_neither_another_kind_nor_a_change_made_during_the_work(tmp_path):
    OutputFile(path := tmp_path / "out.csv", "table").write(b"first")
    with pytest.raises(RecordError, match="exists already"):
        OutputFile(path, "page")
    output = OutputFile(path, "table")
    path.write_bytes(b"mine")
    assert (output.write(b"second").read_bytes(), path.read_bytes()) == (b"second", b"mine")


@pytest.mark.parametrize(("game", "mode"), [("kuhn-poker", 0o600), ("tictactoe", 0o644)])
def test_records_of_hidden_games_are_private(game, mode, tmp_path):
    (tmp_path / "record").touch()
    (tmp_path / "record").chmod(0o644)
    files = "--results", tmp_path / "results", "--record", tmp_path / "record"
    run("ggp", "tournament", game, *TOURNAMENT[2:], *files, umask=0o022)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {
        "results": mode,
        "record": mode,
    }


def test_a_file_system_with_no_locks_still_has_one_writer(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    for number in (1, 2):
        with contextlib.closing(Journal(tmp_path / "file")) as journal:
            journal.append({"n": number})
            with pytest.raises(RecordError, match="in use"):
                Journal(tmp_path / "file")
    assert (stored(tmp_path / "file"), os.listdir(tmp_path)) == ([{"n": 1}, {"n": 2}], ["file"])
