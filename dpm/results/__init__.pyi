from .journal import Journal as Journal
from .lookup import Numbering as Numbering
from .reading import read_results as read_results
from .writing import RESULT_FORMATS as RESULT_FORMATS
from .writing import result_files as result_files
from .writing import write_results as write_results
