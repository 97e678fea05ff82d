"""spaCy's span categorizer on a transformer, as it is both timed and trained."""

from typing import Any


def spancat_pipeline(encoder: str, labels: list[str], widest: int, threshold: float) -> Any:
    # Imported late, so that SpanMarker's start-up and memory do not include it.
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    model = {
        "@architectures": "spacy.SpanCategorizer.v1",
        "tok2vec": listener,
        "reducer": {"@layers": "spacy.mean_max_reducer.v1", "hidden_size": 128},
        "scorer": {"@layers": "spacy.LinearLogistic.v1"},
    }
    suggester = {"@misc": "spacy.ngram_suggester.v1", "sizes": list(range(1, widest + 1))}
    config = {"model": model, "suggester": suggester, "threshold": threshold}
    categorizer = nlp.add_pipe("spancat", config=config)
    for label in labels:
        categorizer.add_label(label)
    return nlp
