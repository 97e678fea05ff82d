// A sweep: the sequence-to-forest paper's ablations, on 80 of FDA ADR's documents.
local ablations = import 'ablations.libsonnet';
local parts = import 'parts.libsonnet';

function(vectors='glove', encoder=parts.small_encoder, share=0.65, epochs=2) {
  local short(name, config) =
    local whole = config(encoder, epochs);
    ablations.fda(share, whole.model, whole.trainer) { name: name },
  variants: [
    short('whole', import 's2f_fda_small.jsonnet'),
    short('no transformer', function(e, n) (import 's2f_fda_no_transformer.jsonnet')(e, n, vectors=vectors)),
    short('no convolution', import 's2f_fda_no_convolution.jsonnet'),
    short('no scratchpad', import 's2f_fda_no_scratchpad.jsonnet'),
    short('no biaffine', import 's2f_fda_no_biaffine.jsonnet'),
  ],
}
