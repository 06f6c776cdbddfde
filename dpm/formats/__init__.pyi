from .datasets import DATASET_FORMATS as DATASET_FORMATS
