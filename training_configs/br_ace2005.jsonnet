// br_genia on ACE 2005. It needs the spacy extra.
local br_genia = import 'br_genia.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.large_encoder, epochs=30, seed=13, vectors='glove', span='extent', as_published=false)
  br_genia(encoder, epochs, seed, vectors, as_published) {
    data+: {
      reader: { type: 'ace2005', span: span },
      preprocessor: { pos_tagger: { type: 'spacy' } },  // The corpus has no parts of speech to learn from.
    },
    // Its entities have up to 49 words, so it takes the whole series of the paper's section 4.4.
    model+: { decoder+: { detector+: { proposer+: { widths+: if as_published then [] else [32] } } } },
  }
