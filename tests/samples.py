"""The same two invented sentences in every format."""

import json
from dataclasses import dataclass

from nerkit.data.io.problems import Problems
from nerkit.data.readers.opening import Reading

FIRST, SECOND = "Zoë took aspirin .", "Severe joint and muscle pain ."
BOTH = f"{FIRST}\n{SECOND}"
FLAT = [("Drug", "aspirin"), ("ADR", "muscle pain")]
NESTED = [*FLAT, ("Part", "muscle")]
DISCONTINUOUS = [FLAT[0], ("ADR", "joint pain"), *NESTED[1:]]


@dataclass
class Sample:
    """The first of ``files`` holds the annotations."""

    format: str
    files: dict[str, str]
    entities: list[tuple[str, str]]

    def save(self, folder, encode=str.encode):
        return write(folder, {name: encode(text) for name, text in self.files.items()})


def write(folder, files):
    """Save texts or bytes under their names, and return the path of the first."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def read(source, format=None, **options):
    """The documents, and the problems that were reported."""
    problems = Problems(keep=True)
    documents = list(Reading(format, options).read(source, problems))
    return documents, problems.kept


def found(documents):
    return [(entity.label, entity.text) for document in documents for entity in document.entities or ()]


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def json_array(*records):
    return json.dumps(records, ensure_ascii=False, indent=1) + "\n"


def extraction(label, words, start=None, end=None, status="match_exact", **attributes):
    """An entity as LangExtract saves it."""
    return {
        "extraction_class": label,
        "extraction_text": words,
        "char_interval": None if start is None else {"start_pos": start, "end_pos": end},
        "alignment_status": None if start is None else status,
        "extraction_index": 1,
        "group_index": None,
        "description": None,
        "attributes": attributes or None,
    }


def _columns(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(*map(str.split, columns), strict=True)) + "\n"


def _ontonotes(words, brackets):
    rows = enumerate(zip(words.split(), brackets.split(), strict=True))
    return (
        "".join(f"nw/a/1  0  {i}  {word}  NN  *  -  -  -  -  {mark}  -\n" for i, (word, mark) in rows) + "\n"
    )


def _region(start, end, text, label):
    return {"type": "labels", "value": {"start": start, "end": end, "text": text, "labels": [label]}}


def _bioc_json(label, text, *spans):
    locations = [{"offset": start, "length": end - start} for start, end in spans]
    return {"infons": {"type": label}, "text": text, "locations": locations}


def _bioc_xml(label, text, *spans):
    locations = "".join(f'<location offset="{start}" length="{end - start}"/>' for start, end in spans)
    return f'<annotation><infon key="type">{label}</infon>{locations}<text>{text}</text></annotation>\n'


def ace_entity(label, extent, head):
    spans = {"extent": extent, "head": head}
    parts = [
        f'<{k}><charseq START="{a}" END="{b}">{text}</charseq></{k}>' for k, (a, b, text) in spans.items()
    ]
    return f'<entity TYPE="{label}">\n<entity_mention>{"".join(parts)}</entity_mention></entity>\n'


def webanno_sentence(text, start, *columns):
    """A sentence whose tokens are separated by single spaces, with offsets in UTF-16 units from ``start``."""
    rows = [f"#Text={text}\n"]
    for number, (token, *cells) in enumerate(zip(text.split(), *map(str.split, columns), strict=True), 1):
        end = start + len(token.encode("utf-16-le")) // 2
        rows.append("\t".join([f"1-{number}", f"{start}-{end}", token, *cells, "\n"]))
        start = end + 1
    return "".join(rows) + "\n"


def knowtator1_mention(label, text, *spans, class_id="C:1", annotator="first"):
    id = f"{label}{spans[0][0]}"
    offsets = "".join(f'<span start="{start}" end="{end}"/>' for start, end in spans)
    quote = text.replace(" ", " ... ") if len(spans) > 1 else text
    return (
        f'<annotation><mention id="{id}"/><annotator>{annotator}</annotator>{offsets}'
        f"<spannedText>{quote}</spannedText></annotation>\n"
        f'<classMention id="{id}"><mentionClass id="{class_id}">{label}</mentionClass></classMention>\n'
    )


def _knowtator2_mention(label, *spans):
    offsets = "".join(f'<span end="{end}" start="{start}">{BOTH[start:end]}</span>' for start, end in spans)
    return f'<annotation type="identity"><class id="C:1" label="{label}"/>{offsets}</annotation>\n'


_MENTIONS = [
    ("Drug", "aspirin", (9, 16)),
    ("ADR", "joint pain", (26, 31), (43, 47)),
    ("ADR", "muscle pain", (36, 47)),
    ("Part", "muscle", (36, 42)),
]
_TOKENS = FIRST.split(), SECOND.split()
_TAGS = "O O B-Drug O", "O O O B-ADR I-ADR O"

SAMPLES = {
    "jsonl": Sample(
        "jsonl",
        {
            "a.jsonl": json_lines(
                {"text": FIRST, "entities": [{"label": "Drug", "start": 9, "end": 16}]},
                {
                    "text": SECOND,
                    "entities": [
                        {"label": "ADR", "fragments": [[7, 12], [24, 28]]},
                        {"label": "ADR", "fragments": [[17, 28]]},
                        {"label": "Part", "fragments": [[17, 23]]},
                    ],
                },
            )
        },
        DISCONTINUOUS,
    ),
    "brat": Sample(
        "brat",
        {
            "a.ann": "T1\tDrug 9 16\taspirin\nT2\tADR 26 31;43 47\tjoint pain\n"
            "T3\tADR 36 47\tmuscle pain\nT4\tPart 36 42\tmuscle\n",
            "a.txt": BOTH,
        },
        DISCONTINUOUS,
    ),
    "conll": Sample(
        "conll",
        {
            "a.txt": _columns(FIRST, "NNP VBD NN .", _TAGS[0], "O O O O")
            + _columns(SECOND, "JJ NN CC NN NN .", _TAGS[1], "O O O B-Part O O")
        },
        NESTED,
    ),
    "conll2012": Sample(
        "conll2012",
        {
            "a.gold_conll": "#begin document (nw/a/1); part 000\n"
            + _ontonotes(FIRST, "* * (Drug) *")
            + _ontonotes(SECOND, "* * * (ADR* *) *")
            + "#end document\n"
        },
        FLAT,
    ),
    "w2ner": Sample(
        "w2ner",
        {
            "a.json": json_array(
                {"sentence": _TOKENS[0], "ner": [{"index": [2], "type": "Drug"}]},
                {
                    "sentence": _TOKENS[1],
                    "ner": [
                        {"index": [1, 4], "type": "ADR"},
                        {"index": [3, 4], "type": "ADR"},
                        {"index": [3], "type": "Part"},
                    ],
                },
            )
        },
        DISCONTINUOUS,
    ),
    "spert": Sample(
        "spert",
        {
            "a.json": json_array(
                {"tokens": _TOKENS[0], "entities": [{"start": 2, "end": 3, "type": "Drug"}]},
                {"tokens": _TOKENS[1], "entities": [{"start": 3, "end": 5, "type": "ADR"}]},
            )
        },
        FLAT,
    ),
    "dygie": Sample(
        "dygie",
        {
            "a.jsonl": json_lines(
                {
                    "doc_key": "a",
                    "sentences": _TOKENS,
                    "ner": [[[2, 2, "Drug"]], [[7, 8, "ADR"], [7, 7, "Part"]]],
                }
            )
        },
        NESTED,
    ),
    "statnlp": Sample(
        "statnlp",
        {"a.data": f"{FIRST}\nNNP VBD NN .\n2,3 Drug\n\n{SECOND}\nJJ NN CC NN NN .\n3,5 ADR|3,4 Part\n\n"},
        NESTED,
    ),
    "dai": Sample(
        "dai", {"a.txt": f"{FIRST}\n2,2 Drug\n\n{SECOND}\n1,1,4,4 ADR|3,4 ADR|3,3 Part\n\n"}, DISCONTINUOUS
    ),
    "pubtator": Sample(
        "pubtator",
        {
            "a.txt": f"7|t|{FIRST}\n7|a|{SECOND}\n7\t9\t16\taspirin\tDrug\tD1\n"
            "7\t36\t47\tmuscle pain\tADR\tD2|D3\n7\tCID\tD1\tD2\n\n"
        },
        FLAT,
    ),
    "bioc_xml": Sample(
        "bioc",
        {
            "a.xml": "<collection>\n<document><id>7</id>\n"
            f"<passage><offset>0</offset><text>{FIRST}</text>\n{_bioc_xml(*_MENTIONS[0])}</passage>\n"
            f"<passage><offset>19</offset><text>{SECOND}</text>\n"
            + "".join(_bioc_xml(*mention) for mention in _MENTIONS[1:])
            + "</passage>\n</document>\n</collection>\n"
        },
        DISCONTINUOUS,
    ),
    "bioc_json": Sample(
        "bioc",
        {
            "a.json": json_lines(
                {
                    "documents": [
                        {
                            "id": "7",
                            "passages": [
                                {
                                    "offset": 0,
                                    "text": BOTH,
                                    "annotations": [_bioc_json(*m) for m in _MENTIONS],
                                }
                            ],
                        }
                    ]
                }
            )
        },
        DISCONTINUOUS,
    ),
    "label_studio": Sample(
        "label_studio",
        {
            "a.json": json_array(
                {"data": {"text": FIRST}, "annotations": [{"result": [_region(9, 16, "aspirin", "Drug")]}]},
                {
                    "data": {"text": SECOND},
                    "annotations": [{"result": [_region(17, 28, "muscle pain", "ADR")]}],
                },
            )
        },
        FLAT,
    ),
    "doccano": Sample(
        "doccano",
        {
            "a.jsonl": json_lines(
                {"id": 1, "text": FIRST, "label": [[9, 16, "Drug"]]},
                {"id": 2, "text": SECOND, "label": [[17, 28, "ADR"], [17, 23, "Part"]]},
            )
        },
        NESTED,
    ),
    "prodigy": Sample(
        "prodigy",
        {
            "a.jsonl": json_lines(
                {"text": FIRST, "spans": [{"start": 9, "end": 16, "label": "Drug"}], "answer": "accept"},
                {"text": SECOND, "spans": [{"start": 17, "end": 28, "label": "ADR"}], "answer": "accept"},
            )
        },
        FLAT,
    ),
    "langextract": Sample(
        "langextract",
        {
            "a.jsonl": json_lines(
                {"extractions": [extraction("Drug", "aspirin", 9, 16)], "text": FIRST, "document_id": "a"},
                {
                    "extractions": [extraction("ADR", "muscle pain", 17, 28), extraction("Part", "Muscle")],
                    "text": SECOND,
                    "document_id": "b",
                },
            )
        },
        NESTED,
    ),
    "gliner": Sample(
        "gliner",
        {
            "a.json": json_array(
                {"tokenized_text": _TOKENS[0], "ner": [[2, 2, "Drug"]]},
                {"tokenized_text": _TOKENS[1], "ner": [[3, 4, "ADR"], [3, 3, "Part"]]},
            )
        },
        NESTED,
    ),
    "cluener": Sample(
        "cluener",
        {
            "a.json": json_lines(
                {"text": FIRST, "label": {"Drug": {"aspirin": [[9, 15]]}}},
                {"text": SECOND, "label": {"ADR": {"muscle pain": [[17, 27]]}}},
            )
        },
        FLAT,
    ),
    "spacy_json": Sample(
        "spacy_json",
        {
            "a.json": json_array(
                [FIRST, {"entities": [[9, 16, "Drug"]]}], [SECOND, {"entities": [[17, 28, "ADR"]]}]
            )
        },
        FLAT,
    ),
    "argilla": Sample(
        "argilla",
        {
            "a.jsonl": json_lines(
                {
                    "text": FIRST,
                    "tokens": _TOKENS[0],
                    "annotation": [{"label": "Drug", "start": 9, "end": 16}],
                },
                {"text": SECOND, "tokens": _TOKENS[1], "annotation": [["ADR", 17, 28]]},
            )
        },
        FLAT,
    ),
    "webanno": Sample(
        "webanno",
        {
            "a.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Span|label\n\n\n"
            + webanno_sentence(FIRST, 0, "_ _ Drug _")
            + webanno_sentence(SECOND, 19, "_ _ _ ADR[1]|Part[2] ADR[1] _")
        },
        NESTED,
    ),
    "knowtator1": Sample(
        "knowtator",
        {
            "a.txt.knowtator.xml": '<annotations textSource="a.txt">\n'
            + "".join(knowtator1_mention(*mention) for mention in _MENTIONS)
            + "</annotations>\n",
            "a.txt": BOTH,
        },
        DISCONTINUOUS,
    ),
    "knowtator2": Sample(
        "knowtator",
        {
            "a.xml": '<knowtator-project>\n<document id="a" text-file="a.txt">\n'
            + "".join(_knowtator2_mention(label, *spans) for label, _, *spans in _MENTIONS)
            + "</document>\n</knowtator-project>\n",
            "a.txt": BOTH,
        },
        DISCONTINUOUS,
    ),
    "huggingface": Sample(
        "huggingface",
        {"a.jsonl": json_lines(*({"tokens": _TOKENS[i], "ner_tags": _TAGS[i].split()} for i in (0, 1)))},
        FLAT,
    ),
    "bigbio": Sample(
        "bigbio",
        {
            "a.jsonl": json_lines(
                {
                    "passages": [
                        {"text": [FIRST], "offsets": [[0, 18]]},
                        {"text": [SECOND], "offsets": [[19, 49]]},
                    ],
                    "entities": [
                        {"type": "Drug", "text": ["aspirin"], "offsets": [[9, 16]]},
                        {"type": "ADR", "text": ["joint", "pain"], "offsets": [[26, 31], [43, 47]]},
                        {"type": "ADR", "text": ["muscle pain"], "offsets": [[36, 47]]},
                        {"type": "Part", "text": ["muscle"], "offsets": [[36, 42]]},
                    ],
                }
            )
        },
        DISCONTINUOUS,
    ),
    "ace": Sample(
        "ace",
        {
            "a.apf.xml": "<source_file><document>\n"
            + ace_entity("Drug", (9, 15, "aspirin"), (9, 15, "aspirin"))
            + ace_entity("ADR", (36, 46, "muscle pain"), (43, 46, "pain"))
            + "</document></source_file>\n",
            "a.sgm": f"<DOC><HEADLINE>{FIRST}</HEADLINE>\n<TEXT>{SECOND}</TEXT></DOC>\n",
        },
        FLAT,
    ),
    "medcattrainer": Sample(
        "medcattrainer",
        {
            "a.json": json_lines(
                {
                    "projects": [
                        {
                            "name": "p",
                            "documents": [
                                {
                                    "text": BOTH,
                                    "annotations": [{"cui": "C1", "value": "aspirin", "start": 9, "end": 16}],
                                }
                            ],
                        }
                    ]
                }
            )
        },
        [("ENTITY", "aspirin")],
    ),
    "share13": Sample(
        "share",
        {"a.pipe": "a.txt||Disease_Disorder||C1||26||31||43||47\n", "a.txt": BOTH},
        [("Disease_Disorder", "joint pain")],
    ),
    "share14": Sample(
        "share",
        {"a.pipe.txt": "a.txt|26-31,43-47|C1|no\n", "a.txt": BOTH},
        [("Disease_Disorder", "joint pain")],
    ),
}
