"""Object detection as a coverage problem: votes to graphs, picks to detections."""
