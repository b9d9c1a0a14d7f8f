from readroom.core.numeric import Baseline as Baseline
