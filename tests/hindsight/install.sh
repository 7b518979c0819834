#!/bin/sh
# Installs the real Hindsight, its embedding model and PostgreSQL (about 3 GB) into
# HINDSIGHT_DIR, by default build/hindsight. Needs Linux, micromamba, and in HINDSIGHT_PYTHON a
# Python that PyTorch has a build for (by default python3.11).
set -eu
dir=${HINDSIGHT_DIR:-build/hindsight}
[ -e "$dir/installed" ] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed, to get PostgreSQL with pgvector. Install it, then try again." >&2
    exit 1
fi
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)

micromamba create -y -q -p "$dir/postgres" -c conda-forge postgresql pgvector
"${HINDSIGHT_PYTHON:-python3.11}" -m venv "$dir/venv"
# On its own and first, or sentence-transformers picks the newest and far larger build.
"$dir/venv/bin/pip" install -q torch==2.13.0
"$dir/venv/bin/pip" install -q hindsight-api-slim==1.1.0 sentence-transformers
HF_HOME="$dir/models" HF_HUB_CACHE="$dir/models/hub" HF_HUB_DISABLE_TELEMETRY=1 \
    "$dir/venv/bin/python" -c "
from sentence_transformers import SentenceTransformer
SentenceTransformer('sentence-transformers/all-MiniLM-L6-v2')"
touch "$dir/installed"
