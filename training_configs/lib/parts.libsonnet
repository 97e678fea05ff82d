// What the shipped configs share. Users' copies of those configs import this file too.
{
  small_encoder: 'sentence-transformers/all-MiniLM-L6-v2',
  base_encoder: 'google-bert/bert-base-cased',
  large_encoder: 'google-bert/bert-large-cased',

  // A corpus whose reader knows its splits.
  corpus(reader):: { reader: reader, train: 'train', validation: 'validation', test: 'test' },

  regression(widths):: { type: 'boundary_regression', proposer: { type: 'listed', widths: widths } },
}
