// Ways to keep auto from learning its training set by heart, one at a time, on a quarter of Chia.
local auto = import 'auto.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, epochs=5, share=0.25, corpus='chia') {
  local base = auto('train', 'validation', format=corpus, encoder=encoder, epochs=epochs) + {
    data+: { train_share: share },
    // On a smaller share, auto would choose an augmenter by itself.
    trainer+: { augmenters: [] },
  },
  local with_loss(loss) = { model+: { decoder: { type: 'gaps', detector: { type: 'biaffine', loss: loss } } } },
  variants: [
    base { name: 'baseline' },
    base { name: 'adversarial steps', trainer+: { callbacks: ['adversarial'] } },
    base { name: 'mention replacement', trainer+: { augmenters: ['mention_replacement'] } },
    base { name: 'layer-wise rates', trainer+: { optimizer: { layer_decay: 0.8 } } },
    base + with_loss('focal') + { name: 'focal loss' },
    base + with_loss('ranking') + { name: 'ranking loss' },
  ],
}
