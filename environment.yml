# R's side. Python's packages come from pip, at the versions in constraints.txt.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - r-base=4.5.3
  - r-irace=4.4.1
  - liblzma-devel  # this and zlib are for building rpy2
  - zlib
  - highs=1.15.1  # the program that examples/highs tunes
