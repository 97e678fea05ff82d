// s2f_cadec on ShARe 2014.
// The paper's encoder for this corpus is Clinical BERT (appendix A).
local parts = import 'parts.libsonnet';
local s2f_cadec = import 's2f_cadec.jsonnet';

function(encoder=parts.base_encoder, epochs=80, seed=13, as_published=false)
  s2f_cadec(encoder, epochs, seed, as_published) {
    data+: { reader: { type: 'share14' } },
  }
