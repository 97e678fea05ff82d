"""Inclusive ends, where no quoted text shows them."""

import pytest

from nerkit.data import DataError
from nerkit.data.readers.opening import Reading
from tests.samples import found, json_lines, read, write

LAYOUTS = {
    "native": lambda text, a, b: {"text": text, "entities": [{"start": a, "end": b, "label": "X"}]},
    "doccano": lambda text, a, b: {"text": text, "label": [[a, b, "X"]]},
    "spaCy": lambda text, a, b: [text, {"entities": [[a, b, "X"]]}],
}


@pytest.fixture(params=LAYOUTS)
def marked(request, tmp_path):
    """Writes a file with a record for each text, whose offsets are those of the brackets in it."""

    def record(text):
        bare = text.replace("[", "").replace("]", "")
        return LAYOUTS[request.param](bare, text.index("["), text.index("]") - 1)

    return lambda *texts: write(tmp_path, {"a.jsonl": json_lines(*map(record, texts))})


def words(path, **options):
    documents, problems = read(path, **options)
    return [text for _, text in found(documents)], [problem.kind for problem in problems]


def test_the_words_of_the_whole_file_settle_it(marked):
    path = marked("in [Athen]s now", "to [Lun]d.", "plan []B", "[Osl]o")
    assert words(path) == (["Athens", "Lund", "B", "Oslo"], ["offsets repaired"])


@pytest.mark.parametrize("option", [{"inclusive_ends": False}, {"offsets": "code_points"}])
def test_an_option_keeps_the_offsets(marked, option):
    assert words(marked("to [Lun]d.", "[Osl]o"), **option) == (["Lun", "Osl"], [])


@pytest.mark.parametrize("texts", [["to [Lun]d"], ["to [Lun]d", "[Osl]o", "[Bern] too"]])
def test_in_doubt_it_is_refused_but_not_for_tagging(marked, texts):
    path = marked(*texts)
    with pytest.raises(DataError, match=r"'Lund' if the ends are inclusive.*inclusive_ends=true.*=false"):
        read(path)
    assert words(path, inclusive_ends=True)[0][0] == "Lund"
    assert len(list(Reading(purpose="tagging").read(path))) == len(texts)


@pytest.mark.parametrize(
    "texts", [["[Ida]s car", "two [Volvo]s"], ["[CD]4", "[IL6]R"], ["[Japa]n", "[Lund] is", "[Oslo]."]]
)
def test_right_entities_that_end_inside_words_are_left_alone(marked, texts):
    assert words(marked(*texts)) == ([text.partition("[")[2].partition("]")[0] for text in texts], [])
