from .journal import Journal as Journal
from .numbering import Numbering as Numbering
from .reading import Results as Results
from .reading import read_results as read_results
from .records import ImageResult as ImageResult
from .writing import RESULT_FORMATS as RESULT_FORMATS
from .writing import result_files as result_files
from .writing import write_results as write_results
