// br_genia on NCBI disease, which the paper does not use. It needs the spacy extra.
local br_genia = import 'br_genia.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.large_encoder, epochs=30, seed=13, vectors='glove', as_published=false)
  br_genia(encoder, epochs, seed, vectors, as_published) {
    data+: {
      reader: { type: 'ncbi_disease' },
      preprocessor: { pos_tagger: { type: 'spacy' } },  // The corpus has no parts of speech to learn from.
    },
    // Section 4.6 of the paper: the widths for flat corpora.
    model+: { decoder+: { detector+: { proposer+: { widths: [1, 3, 5, 7, 11, 15, 20] } } } },
  }
