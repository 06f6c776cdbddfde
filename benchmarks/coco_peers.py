"""COCO's mean AP by another library, which is all that this imports.

python -m benchmarks.coco_peers PEER ANNOTATIONS RESULTS
"""

import sys


def mean_ap(load, evaluator, annotations, results):
    truth = load(annotations)
    job = evaluator(truth, truth.loadRes(results), "bbox")
    settings = job.params
    settings.maxDets = [100]
    settings.areaRng, settings.areaRngLbl = settings.areaRng[:1], settings.areaRngLbl[:1]
    job.evaluate()
    job.accumulate()
    return job.eval["precision"].mean()


def pycocotools(*files):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    return mean_ap(COCO, COCOeval, *files)


def faster_coco_eval(*files):
    from faster_coco_eval import COCO, COCOeval_faster

    return mean_ap(COCO, COCOeval_faster, *files)


PEERS = {"pycocotools": pycocotools, "faster-coco-eval": faster_coco_eval}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](*sys.argv[2:]))
