// A hybrid on the small synthetic corpus that ships with nerkit. About two minutes on a CPU.
local parts = import 'parts.libsonnet';
local recipes = import 'recipes.libsonnet';

function(encoder=parts.small_encoder, epochs=6, seed=13) {
  seed: seed,
  data: { reader: { type: 'quickstart' }, train: 'train', validation: 'validation' },
  model: recipes.hybrid(encoder, [1, 2, 4], 3),
  trainer: { epochs: epochs, batch_pieces: 256, optimizer: { lr: 2e-3 } },
}
