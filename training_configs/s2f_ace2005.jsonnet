// s2f_genia on ACE 2005.
local parts = import 'parts.libsonnet';
local s2f_genia = import 's2f_genia.jsonnet';

function(encoder=parts.base_encoder, epochs=80, seed=13, span='extent', as_published=false)
  s2f_genia(encoder, epochs, seed, as_published) {
    data+: { reader: { type: 'ace2005', span: span } },
  }
