import numpy as np
import pytest

from vrcheck.errors import InvalidInput
from vrcheck.mdp import sheet
from vrcheck.mdp.load import load
from vrcheck.mdp.numerals import Numerals
from vrcheck.mdp.solve import solve

HEADER = "state,action,next_state,probability,reward\n"
ENDING = "state,action,next_state,probability,reward,terminated\n"
BODY = "0,0,0,0.75,0\n0,0,1,0.25,0\n1,0,0,0.25,-1.5\n1,0,1,0.75,-1.5\n"
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def loaded(text, **options):
        (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "m.csv", **options or {"gamma": 0.5})

    return loaded


def values(mdp):
    return solve(mdp).max(axis=-1).tolist()


def each_line(change):
    return "".join(change(i, line.split(",")) + "\n" for i, line in enumerate(CLEAN.split()))


SPELLINGS = {
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "header as typed": " State ,ACTION,Next State,Probability,Reward (€)\n" + BODY,
    "short header": "s,a,s',p,r\n" + BODY,
    "savetxt header": "# " + CLEAN,
    "other order": each_line(lambda i, cells: ",".join(cells[::-1])),
    "pandas index": each_line(lambda i, cells: ",".join([str(i - 1) if i else "", *cells])),
    "notes": each_line(lambda i, cells: ",".join([*cells, '"a,\nb"' if i else "notes"])),
    "quoted": each_line(lambda i, cells: ",".join(f'"{x}"'.replace(".", ",") for x in cells)),
    "padded": CLEAN.replace(",", " , "),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n , , , , \n"),
    "title": 'sep=;\nThe "robot"; state, action and reward\n;;;;\n' + SEMICOLONS,
    "comment": HEADER + "#0,0,0,1,5\n" + BODY,
    "footnote": CLEAN + "\nSource: the robot of chapter 3,,,,\n",
    "title in a Windows code page": ("Übergänge\n" + SEMICOLONS).encode("cp1252"),
    "savetxt": ENDING
    + "".join(
        ",".join(f"{float(x):.18e}" for x in [*line.split(","), 0]) + "\n"
        for line in BODY.split()[::-1]
    ),
    "percent in the header": HEADER.replace("probability", "Transition probability (%)")
    + BODY.replace("0.75", "75").replace("0.25", "25%"),
    "header again": CLEAN.replace("1,0,0,", HEADER + "1,0,0,"),
    "fractions": CLEAN.replace("0.75", "3/4").replace("0.25", "¼").replace("-1.5", "-3 / 2"),
    "percentages": CLEAN.replace("0.75", "75%").replace("0.25", "25 %"),
    "typeset minus": CLEAN.replace("-", "−"),
    "accounting": CLEAN.replace("-1.5", "($1.50)"),
    "states as floats": CLEAN.replace("\n1,", "\n1.0,"),
    "rows reversed": HEADER + "\n".join(BODY.split()[::-1]),
    "repeated successor": CLEAN.replace("0,0,0,0.75,0", "0,0,0,0.5,0\n0,0,0,0.25,0"),
    "impossible outcome": CLEAN + "1,0,0,0,99\n",
    "nothing terminated": ENDING + BODY.replace("\n", ",FALSE\n", 2),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_clean_model(read, text):
    mdp = read(text)
    assert mdp.P.tolist() == [[[0.75, 0.25]], [[0.25, 0.75]]]
    assert mdp.r.tolist() == [[0], [-1.5]]
    assert mdp.states is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No header"),
        (BODY, "No header"),
        ("Title\nstate,action,next_state,reward\n", "Line 2 lacks probability"),
        (HEADER, "no rows"),
        (HEADER.replace("\n", ",Reward\n") + BODY, "Line 1 names the column reward twice"),
        (HEADER + "0,0,0,0.9,0\n0,0,0,0.9,0\n", r"state 0, action 0 \(line 2\) sums to 1.8"),
        (HEADER + "0,0,0,1.5,0\n0,0,0,-0.5,0\n", r"\(line 2\) holds -0.5"),
        (HEADER + "\n0,0,0,1,2,5\n", "Line 3 has more cells.*decimal commas"),
        (CLEAN + "low wait low 1 5\n", "Line 6: the probability is blank"),
        (HEADER + "0,0,0,1\n", "Line 2: the reward is blank"),
        (HEADER + ",0,0,1,0\n", "Line 2 has a blank state"),
        (HEADER + "0,0,0,1,nan\n", "Line 2: the reward 'nan'"),
        (HEADER + "0,0,0,1/0,0\n", "Line 2: the probability '1/0'"),
        (HEADER + "0,0,0,03-Jan,0\n", "Line 2: the probability '03-Jan' is not a number"),
        (HEADER + '0,0,0,1,"1,200"\n', "Line 2: the reward '1,200' could mean 1200"),
        (HEADER.replace(",", ";") + "0;0;0;1;1.200\n", "could mean 1200"),
        (HEADER + "high,go,hgih,1,0\n", r"State hgih has no action.*\(line 2\)"),
        (HEADER + "low,go,low,1,0\nLow,stay,low,1,1\n", "Line 3 .*'Low' and line 2 .*'low'"),
        (ENDING + "0,0,0,1,0,maybe\n", "Line 2: terminated is 'maybe'"),
        (HEADER.replace("\n", ",ends\n") + "0,0,0,1,0,yes\n", "name it terminated"),
        (HEADER.replace("\n", ",note\n") + '0,0,0,1,0,"open\n0,1,0,1,9,\n', "Line 2 is not valid"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (CLEAN + "x" * 10**5, "Line 6 is longer"),
    ],
    ids=lambda x: repr(x[-30:]),
)
def test_a_doubtful_file_is_refused_with_the_line_and_the_cause(read, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text)


@pytest.mark.parametrize(
    ("others", "cell", "value"),
    [
        (["0.5"], "1.234", 1.234),
        (["0.5"], "1,234", 1234),
        (["0,5"], "1.234", 1234),
        (["0,5"], "1,234", 1.234),
        ([], "0,333", 0.333),
        ([], "1.234,5", 1234.5),
        ([], "1,234,567.5", 1234567.5),
        ([], "1\u202f234,5", 1234.5),
        ([], "2,5E-01", 0.25),
    ],
)
def test_the_other_numbers_settle_what_a_mark_means(others, cell, value):
    assert Numerals.of(others, ".").read(cell) == value


@pytest.mark.parametrize("cell", ["1.234", "1½", "10²", "1 1/2", "1/2/3", "(-1)", "1,23,4", "()"])
def test_what_could_be_misread_is_not_read(cell):
    with pytest.raises(ValueError, match=r"not a|could mean"):
        Numerals.of(["0.5", "0,5"], ".").read(cell)


def test_names_are_kept_in_order_of_appearance(read):
    mdp = read(HEADER + "low,wait,high,1,0\nhigh,wait,high,1,1\nhigh,run,low,1,0\n")
    assert (mdp.states, mdp.actions) == (("low", "high"), ("wait", "run"))
    assert values(mdp) == [1, 2]
    assert read(HEADER + '"1,0",0,"0,1",1,0\n"0,1",0,"1,0",1,0\n').states == ("1,0", "0,1")


def test_numbers_from_zero_keep_their_places_and_others_are_names_in_order(read):
    assert values(read(HEADER + "3,0,3,1,1\n0,0,0,1,2\n")) == [4, 0, 0, 2]
    assert read(HEADER + "10,0,2,1,0\n2,0,10,1,0\n").states == ("2", "10")
    assert read(HEADER + "0,0,999999999999,1,0\n999999999999,0,0,1,0\n").r.shape == (2, 1)


def test_ended_episodes_go_to_a_last_state(read):
    gambler = read(ENDING + "1,0,0,0.5,0,true\n1,0,2,0.5,1,TRUE\n")
    assert values(gambler) == [0, 0.5, 0, 0]
    named = read(ENDING + "a,go,a,1,1,1\nb,go,,1,2,yes\n")
    assert named.states == ("a", "b", "(ended)")
    assert values(named) == [1, 2, 0]


def test_a_missing_action_is_unavailable(read):
    text = HEADER + "0,1,0,1,-1\n1,0,1,1,1\n"
    assert values(read(text)) == [-2, 2]
    assert values(read(text, horizon=3))[0] == [-3, 3]


def test_rounded_rows_are_normalised_with_their_rewards(read):
    mdp = read(HEADER + "0,0,0,0.333,0\n0,0,0,0.333,3\n0,0,0,0.333,6\n")
    assert mdp.r[0, 0] == pytest.approx(3, rel=1e-15)
    assert "Normalised 1 row" in mdp.notes[0]


def test_an_independent_random_reward_keeps_its_variance(read):
    rows = [f"{s},0,{t},{p},{r}\n" for s in "01" for t in "01" for p, r in [(0.375, 0), (0.125, 1)]]
    mdp = read(HEADER + "".join(rows), horizon=2, start=1)
    assert np.all(mdp.reward_variance == 3 / 16)
    assert mdp.start == (1,)
    with pytest.raises(InvalidInput, match=r"\(line 2\) depends on the next state"):
        read(HEADER + "0,0,0,0.5,0\n0,0,1,0.5,1\n1,0,1,1,0\n", horizon=2)


def test_batches_join_up(read, monkeypatch):
    monkeypatch.setattr(sheet, "BATCH", 2)
    assert values(read(CLEAN)) == values(read(SEMICOLONS)) == pytest.approx([-0.5, -2.5])
    with pytest.raises(InvalidInput, match="Line 7: the reward 'x'"):
        read(CLEAN + "\n1,1,1,1,x\n")


def test_names_in_an_older_code_page_stay_distinct(read):
    mdp = read((HEADER + "é,go,è,1,0\nè,go,è,1,1\n").encode("cp1252"))
    assert mdp.states == (r"\xe9", r"\xe8")
    assert values(mdp) == [1, 2]
