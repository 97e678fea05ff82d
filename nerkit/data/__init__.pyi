# The public names. Type checkers read this file, and so does __init__.py when it is imported.

from .io.downloads import DownloadError as DownloadError
from .io.downloads import data_dir as data_dir
from .io.downloads import fetch as fetch
from .io.files import DataFile as DataFile
from .io.json_values import take as take
from .io.json_values import take_meta as take_meta
from .io.problems import DataError as DataError
from .io.problems import Place as Place
from .io.problems import option_for as option_for
from .mentions.concepts import concept_ids as concept_ids
from .mentions.concepts import is_concept as is_concept
from .mentions.ends import with_ends_judged as with_ends_judged
from .mentions.offsets import Mention as Mention
from .mentions.offsets import OffsetUnit as OffsetUnit
from .mentions.offsets import from_tokens as from_tokens
from .mentions.offsets import locate as locate
from .mentions.tags import Tag as Tag
from .mentions.tags import TagScheme as TagScheme
from .quotations import Quotation as Quotation
from .quotations import with_quotations as with_quotations
from .readers.corpus import CorpusReader as CorpusReader
from .readers.file import Evidence as Evidence
from .readers.file import FileReader as FileReader
from .readers.file import Sample as Sample
from .readers.tables.table import records_of as records_of
