"""Encoders, corpora and configs small enough to build and train inside a test."""

import json
import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

import nerkit
from nerkit.config.building import deferred
from nerkit.data.records import to_record
from nerkit.decision.decision import Decision
from nerkit.models.saving import save_pipeline
from nerkit.models.settings import ModelSettings
from nerkit.prediction.predictor import Predictor
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.sources.network.source import NetworkSource
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence
from nerkit.training.inputs.preparing import prepare
from tests.documents import annotated

AWKWARD = [
    annotated("pain in knees and hips", ("ADR", "pain in knees"), ("ADR", "pain in", "hips")),
    annotated("joint and muscle pain", ("ADR", "joint", "pain"), ("ADR", "muscle pain"), ("Part", "joint")),
    annotated(
        "severe and odd neck or back ache", ("ADR", "severe", "neck", "ache"), ("ADR", "severe", "back ache")
    ),
    annotated("a rash , mostly on arms", ("ADR", "rash"), ("ADR", "rash", "on arms")),
    annotated("took aspirin", ("Drug", "aspirin"), ("Cause", "aspirin")),
    annotated(
        "Severe joint pain after Lipitor .",
        ("ADR", "Severe joint pain"),
        ("Part", "joint"),
        ("Drug", "Lipitor"),
    ),
    annotated("nothing to tell"),
]
"""Shared first and last fragments, three fragments, a first part of another, two labels, nesting."""

BR = {
    "type": "boundary_regression",
    "proposer": {"type": "listed", "widths": [1, 2]},
    "extractor": {"dim": 32},
    "hidden": 32,
}
BIAFFINE = {"type": "biaffine", "hidden": 32}


def forest(root, continuation, **keys):
    return {
        "type": "forest",
        "root": root,
        "continuation": continuation,
        "dim": 32,
        "extractor": {"dim": 32},
        "max_paths": 64,
        **keys,
    }


DECODERS = {
    "br": {"type": "spans", "detector": BR},
    "s2f": forest(BIAFFINE, BIAFFINE),
    "hybrid": forest(BR, BIAFFINE, scratchpad={"type": "lstm", "hidden": 16}),
    "tagger": {"type": "tagger"},
}

_WORDS = sorted({word.lower() for document in AWKWARD for word in document.text.split()})
_SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}


def wordpiece_vocabulary():
    letters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *_WORDS]
    return list(dict.fromkeys(pieces))


def build_encoder(folder, kind="wordpiece", positions=64, **size):
    """A random encoder with a tokenizer of one of the three families."""
    import transformers

    torch.manual_seed(0)
    if kind == "wordpiece":
        tokenizer = transformers.BertTokenizer(
            vocab={piece: i for i, piece in enumerate(wordpiece_vocabulary())}
        )
        config = transformers.BertConfig(
            vocab_size=len(tokenizer), max_position_embeddings=positions, **_SIZE | size
        )
    else:
        tokenizer = _trained_tokenizer(kind)
        config = transformers.RobertaConfig(
            vocab_size=len(tokenizer), max_position_embeddings=positions + 2, **_SIZE | size
        )
    tokenizer.save_pretrained(folder)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def build_classifier(folder, kind="wordpiece", positions=512, contextual=True):
    """A random token classifier. Unless it is ``contextual``, a piece's tag depends on that piece alone."""
    import transformers

    build_encoder(folder, kind, positions, num_hidden_layers=2 if contextual else 0)
    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    config = transformers.AutoConfig.from_pretrained(folder, id2label=dict(enumerate(tags)))
    model = transformers.AutoModelForTokenClassification.from_config(config)
    embeddings = model.base_model.embeddings
    torch.manual_seed(0)
    for weight in (embeddings.word_embeddings.weight, model.classifier.weight):
        torch.nn.init.normal_(weight)
    if not contextual:
        for weight in (embeddings.position_embeddings.weight, embeddings.token_type_embeddings.weight):
            torch.nn.init.zeros_(weight)
    model.save_pretrained(folder)
    return folder


def _trained_tokenizer(kind):
    import transformers

    special = ["<s>", "<pad>", "</s>", "<unk>"]
    if kind == "bpe":
        core = Tokenizer(models.BPE())
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
        core.train_from_iterator([document.text for document in AWKWARD], trainer)
    else:
        pieces = [*special, "▁", *string.ascii_letters, *(f"▁{word}" for word in _WORDS)]
        core = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
        core.normalizer, core.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    names = dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), special, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **names)


def write_corpus(path, documents=AWKWARD):
    path.write_text("".join(json.dumps(to_record(document)) + "\n" for document in documents), "utf-8")
    return str(path)


def model_config(encoder=None, decoder="hybrid", **keys):
    embedders = [{"type": "transformer", "name": encoder}] if encoder else []
    return {
        "embedders": [*embedders, {"type": "characters", "hidden": 24}],
        "contextualizer": {"type": "lstm", "hidden": 16},
        "decoder": DECODERS[decoder] if isinstance(decoder, str) else decoder,
        "dropout": 0,
        **keys,
    }


def experiment(data, encoder=None, decoder="hybrid", **trainer):
    """Trains and validates on the same file."""
    return {
        "data": {"train": data, "validation": data},
        "model": model_config(encoder, decoder),
        "trainer": {
            "epochs": 2,
            "precision": "fp32",
            "optimizer": {"lr": 1e-2, "encoder_lr": 3e-3},
            **trainer,
        },
    }


def untrained(model, documents=AWKWARD, **preprocessor):
    """A pipeline and its training sentences."""
    torch.manual_seed(0)
    sources = [WeightedDocuments(documents)]
    return prepare(deferred(ModelSettings, model), deferred(Preprocessor, preprocessor), sources)[:2]


def predictor_of(pipeline):
    return Predictor(NetworkSource(pipeline), Decision(pipeline.new_selector()))


def save_untrained(pipeline, folder):
    save_pipeline(pipeline, folder, Decision(pipeline.new_selector()).to_json())


def sentence(*words, entities=()):
    return Sentence(list(words), [(i, i + 1) for i in range(len(words))], entities=list(entities))


def save_terms(terms, folder):
    nerkit.build({"source": {"type": "terms", "terms": terms}}, folder)
