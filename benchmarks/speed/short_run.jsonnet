// The model of br, s2f or hybrid with the transformer as its only embedder, or the one that auto chooses for
// discontinuous entities. The encoder is frozen, which makes training cheap and leaves the cost of prediction as it is.
local auto = import 'auto.jsonnet';
local br = import 'br.jsonnet';
local hybrid = import 'hybrid.jsonnet';
local s2f = import 's2f.jsonnet';

function(variant, train, validation, encoder) {
  local frozen = { type: 'transformer', name: encoder, freeze: true, dropout: 0 },
  local alone = { embedders: [frozen] },
  local models = {
    br: br(train).model + alone,
    s2f: s2f(train).model + alone,
    hybrid: hybrid(train).model + alone,
    gaps: auto(train).model {
      embedders: [frozen] + super.embedders[1:],
      decoder: { type: 'gaps', detector: { type: 'biaffine' } },
      selector: { type: 'seen_overlaps' },
    },
  },
  data: { train: train, validation: validation },
  model: models[variant],
  trainer: { epochs: 1, batch_pieces: 256, repeat_discontinuous: 3, optimizer: { lr: 2e-3 } },
}
