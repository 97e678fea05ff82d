// A small, fast student that learns any teacher's scores on unlabelled text, and gold where there is some.
//
// The student exports standalone, whatever the teacher is. The teacher's answers are computed once, and
// kept in the run folder.
local br = import 'br.jsonnet';
local parts = import 'parts.libsonnet';

function(teacher, text, train=null, validation=null, test=null, format=null, text_format=null,
         layers=2, encoder=parts.small_encoder, epochs=null, seed=13, options={}) {
  seed: seed,

  // `text` is one path or a list of them. Any annotations in it are ignored.
  local taught = [
    { path: path, teacher: teacher, reader: { type: if text_format == null then 'auto' else text_format } }
    for path in (if std.isArray(text) then text else [text])
  ],
  // With no validation, documents are held out of the gold, and only without gold out of the teacher's.
  local gold = if train == null then [] else [{ path: train }],
  data: br(gold + taught, validation, test, format, options=options).data,

  // The decoder and the selector follow from the shapes of the entities, as in auto.
  // If the teacher's entities have attributes, those are learned too.
  choose_from_data: true,

  // With 0 layers only the encoder's piece embeddings remain, and narrow convolutions give each word its
  // context. That is the fastest student.
  local has_layers = layers != 0,

  model: {
    embedders: [
      // Frozen embeddings keep the pieces that training never shows comparable with those that it does.
      { type: 'transformer', name: encoder, layers: layers } + if has_layers then {} else { freeze: true, dropout: 0 },
      { type: 'characters' },
    ],
    contextualizer: if has_layers then { type: 'convolution', kernels: [3], filters: 256 } else { type: 'dilated' },
  },

  trainer: { epochs: epochs } + if has_layers then {
    // An encoder that has lost its upper layers has more to learn anew than a whole one.
    optimizer: { type: 'adamw', encoder_lr: 2e-4 },
  } else {
    optimizer: { type: 'adamw', lr: 3e-3 },
    augmenters: [{ type: 'mention_replacement', rate: 0.3 }],  // Swaps only the mentions of any gold.
    repeat_discontinuous: 3,  // An epoch shows each sentence with a discontinuous entity three times.
  },
}
