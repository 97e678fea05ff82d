// br_genia's convolution, rates, widths and losses, one at a time, on a fifth of GENIA.
local ablations = import 'ablations.libsonnet';
local br_genia = import 'br_genia.jsonnet';
local parts = import 'parts.libsonnet';

function(encoder=parts.small_encoder, share=0.2, epochs=2, vectors=null) {
  local recipe = br_genia(encoder, epochs, vectors=vectors) + ablations.encoder({ dropout: 0 }) + {
    data+: { train_share: share, test: null },
    model+: { selector: { type: 'threshold' } },
  },
  // The paper's network, trained in our way. Each later variant takes one of the paper's settings back.
  local base = recipe { model+: { contextualizer: { type: 'none' } } },
  local with_detector(name, changes) = base + ablations.detector(changes) + { name: name },
  variants: [
    recipe { name: 'convolution' },
    base { name: 'base' },
    base { name: 'one rate', trainer+: { optimizer+: { lr: 2e-5, encoder_lr: 2e-5 } } },
    with_detector('short boxes', { proposer+: { widths: [1, 2, 4] } }),
    with_detector('beta 1', { smooth_l1_beta: 1 }),
    with_detector('moved boxes only', { keep_proposals: false }),
    with_detector('gamma 0.7', { min_iou: 0.7 }),
  ],
}
