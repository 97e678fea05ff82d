// br_genia on CoNLL-2003.
local br_genia = import 'br_genia.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.large_encoder, epochs=30, seed=13, vectors='glove', as_published=false)
  br_genia(encoder, epochs, seed, vectors, as_published) {
    data+: { reader: { type: 'conll2003' } },
    // Section 4.6 of the paper: the widths for flat corpora.
    model+: { decoder+: { detector+: { proposer+: { widths: [1, 3, 5, 7, 11, 15, 20] } } } },
  }
