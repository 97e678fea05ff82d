# The public names. Type checkers read this file, and so does __init__.py when it is imported.

from .api.data import read as read
from .api.data import write as write
from .api.scoring import evaluate as evaluate
from .api.scoring import score as score
from .config import Lazy as Lazy
from .data.document import Coverage as Coverage
from .data.document import Document as Document
from .data.document import Entity as Entity
from .data.readers.base import DatasetReader as DatasetReader
from .data.writers.base import DatasetWriter as DatasetWriter
from .errors import NerkitError as NerkitError
from .features.vocabulary import Vocabulary as Vocabulary
from .metrics.base import Metric as Metric
from .modules.contextualizers.base import Contextualizer as Contextualizer
from .modules.decoders.base import Decoder as Decoder
from .modules.decoders.decoded import Decoded as Decoded
from .modules.feature_maps.base import FeatureMaps as FeatureMaps
from .modules.layers.spans import Rows as Rows
from .modules.layers.spans import Spans as Spans
from .modules.losses.base import Loss as Loss
from .modules.regressors.base import Regressor as Regressor
from .modules.scratchpads.base import Scratchpad as Scratchpad
from .modules.selectors.base import Selector as Selector
from .modules.span_detectors.base import Detections as Detections
from .modules.span_detectors.base import SpanDetector as SpanDetector
from .modules.span_extractors.base import SpanExtractor as SpanExtractor
from .modules.span_proposers.base import SpanProposer as SpanProposer
from .modules.token_embedders.base import TokenEmbedder as TokenEmbedder
from .prediction.loading import load as load
from .prediction.predictor import Predictor as Predictor
from .text.pos_taggers.base import PosTagger as PosTagger
from .text.sentence import Sentence as Sentence
from .text.sentence import TokenEntity as TokenEntity
from .text.splitters.base import SentenceSplitter as SentenceSplitter
from .text.tokenizers.base import Tokenizer as Tokenizer
from .training.augmenters.base import Augmenter as Augmenter
from .training.callbacks.base import Callback as Callback
from .training.callbacks.base import TrainerState as TrainerState
from .training.optimizers.base import Optimizer as Optimizer
from .training.run import train as train
from .training.schedules.base import Schedule as Schedule

__version__: str
