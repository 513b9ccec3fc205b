# For rattler-build; see docs/install.md. variants.yaml has the compilers and the versions of CUDA.
context:
  version: 0.1.0
  cuda: ${{ cuda_compiler_version != "None" }}

package:
  name: meros
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  string: ${{ "cuda" if cuda else "cpu" }}_h${{ hash }}_0
  script:
    - >-
      cmake -S . -B conda-build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DMEROS_CUDA=${{ "ON" if cuda else "OFF" }} -DMEROS_PYTHON_DIR="${SP_DIR#"$PREFIX"/}"
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - if: cuda
      then: ${{ compiler("cuda") }}
    - cmake
    - ninja
    - pkg-config
  host:
    - cairo
    - gemmi
    - jansson
    - libarchive
    - libcurl
    - libdeflate
    - libgomp
    - libiconv
    - libmicrohttpd
    - openssl
    - python
    - xxhash
    - zlib
    # The pkg-config files of cairo name these.
    - expat
    - freetype
    - xorg-xorgproto
    - if: cuda
      then:
        - cuda-version ${{ cuda_compiler_version }}.*
        - cuda-cudart-static
        - cuda-nvtx-dev
        - libcublas-dev
        - nccl
  run:
    - ${{ pin_compatible("gemmi", upper_bound="x.x.x") }}
    - libgomp
    - numpy
    - python

tests:
  - script:
      - meros selftest -d cpu
      - python -c "import meros; meros.Devices('cpu')"

about:
  license: MIT
  license_file: LICENSE
  summary: Cuts protein structures into domains, finds their relatives and aligns them
