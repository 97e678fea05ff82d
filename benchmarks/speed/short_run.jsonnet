// The model of br, s2f or hybrid with the transformer as its only embedder. The encoder is frozen, which
// makes training cheap and leaves the cost of prediction as it is.
local recipes = import 'recipes.libsonnet';

function(variant, train, validation, encoder) {
  local models = {
    br: recipes.br(encoder, recipes.widths),
    s2f: recipes.s2f(encoder, 3),
    hybrid: recipes.hybrid(encoder, recipes.widths, 3),
  },
  data: { train: train, validation: validation },
  model: models[variant] { embedders: [{ type: 'transformer', name: encoder, freeze: true, dropout: 0 }] },
  trainer: { epochs: 1, batch_pieces: 256, optimizer: { lr: 3e-3 } },
}
