from .annotations import ANY_LABEL as ANY_LABEL
from .annotations import AnnotatedImage as AnnotatedImage
from .annotations import Annotation as Annotation
from .annotations import Dataset as Dataset
from .labels import number_labels as number_labels
from .layouts import load_dataset as load_dataset
from .writing import DATASET_FORMATS as DATASET_FORMATS
from .writing import write_dataset as write_dataset
