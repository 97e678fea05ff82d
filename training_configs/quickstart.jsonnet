// hybrid on the small synthetic corpus that ships with nerkit. It takes about two minutes on a CPU.
local hybrid = import 'hybrid.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, epochs=6, seed=13) hybrid('train', widths=[1, 2, 4], encoder=encoder, seed=seed) {
  data: { reader: { type: 'quickstart' }, train: 'train', validation: 'validation' },
  model+: { attributes: {} },  // Learns which entities are denied.
  stages: [{ type: 'link', rare_words: true }],  // Learns the concepts of the annotated mentions, none of which is private.
  trainer: { epochs: epochs, batch_pieces: 256, optimizer: { lr: 2e-3 } },
}
