"""The same class, but each student has folds and resamples of their own, so that as with own cohorts none is shared"""

from . import classroom


def run(folder):
    return classroom.run(folder, apart=True)
