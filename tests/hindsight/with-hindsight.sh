#!/bin/sh
# with-hindsight.sh -- COMMAND...
# Starts PostgreSQL and an empty Hindsight (no LLM, `rrf` ranking) in a network namespace that has
# only loopback, runs the command there with HINDSIGHT_URL set, and stops both.
# Run install.sh first, with the same HINDSIGHT_DIR. Needs `unshare`, `setpriv` and `ip`.
# Under root, PostgreSQL runs as `nobody`, who must be able to read HINDSIGHT_DIR.
set -eu
if [ $# -lt 2 ] || { [ "$1" != -- ] && [ "$1" != --inside ]; }; then
    echo "Usage: $0 -- COMMAND..." >&2
    exit 2
fi
stage=$1
shift
if [ "$stage" = -- ]; then
    [ "$(id -u)" != 0 ] || exec unshare --net "$0" --inside "$@"
    exec unshare --net --map-current-user --keep-caps "$0" --inside "$@"
fi

dir=${HINDSIGHT_DIR:-build/hindsight}
if [ ! -e "$dir/installed" ]; then
    echo "Hindsight is not installed in $dir. Run $(dirname "$0")/install.sh first." >&2
    exit 1
fi
dir=$(cd "$dir" && pwd)
ip link set lo up
# Outside the checkout, as Hindsight lets a .env file in or above its folder override the settings.
run=$(mktemp -d)
as_owner=""
if [ "$(id -u)" = 0 ]; then
    # PostgreSQL refuses to run as root.
    chown nobody "$run"
    as_owner="setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
fi
postgres() { (cd "$run" && program=$1 && shift && $as_owner "$dir/postgres/bin/$program" "$@"); }

server=""
stop() {
    [ -z "$server" ] || { kill "$server" 2>/dev/null && wait "$server"; } || true
    postgres pg_ctl -D "$run/data" -s -m immediate stop || true
    rm -rf "$run"
}
trap stop EXIT
trap 'exit 130' INT TERM HUP

postgres initdb -D "$run/data" -U hindsight -A trust -E UTF8 >/dev/null
postgres pg_ctl -D "$run/data" -s -w -l "$run/postgres.log" -o "-h 127.0.0.1 -k $run" start
(
    cd "$run"
    export HINDSIGHT_API_HOST=127.0.0.1 HINDSIGHT_API_PORT=8888 HINDSIGHT_API_LLM_PROVIDER=none \
        HINDSIGHT_API_DATABASE_URL=postgresql://hindsight@127.0.0.1:5432/postgres \
        HINDSIGHT_API_EMBEDDINGS_LOCAL_MODEL=sentence-transformers/all-MiniLM-L6-v2 \
        HINDSIGHT_API_RERANKER_PROVIDER=rrf HINDSIGHT_API_LOG_LEVEL=warning \
        HINDSIGHT_API_OTEL_TRACES_ENABLED=false HINDSIGHT_API_LLM_TRACE_ENABLED=false \
        HF_HOME="$dir/models" HF_HUB_CACHE="$dir/models/hub" HF_HUB_OFFLINE=1 \
        HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1 DO_NOT_TRACK=1 \
        LITELLM_LOCAL_MODEL_COST_MAP=True FASTMCP_CHECK_FOR_UPDATES=off
    exec "$dir/venv/bin/hindsight-api" >hindsight.log 2>&1
) &
server=$!

export HINDSIGHT_URL=http://127.0.0.1:8888 HINDSIGHT_PID=$server
tries=0
until "$dir/venv/bin/python" -c "
import http.client
health = http.client.HTTPConnection('127.0.0.1', 8888, timeout=5)
health.request('GET', '/health')
raise SystemExit(health.getresponse().status != 200)" 2>/dev/null; do
    tries=$((tries + 1))
    if [ $tries -gt 300 ] || ! kill -0 "$server" 2>/dev/null; then
        tail -n 30 "$run/hindsight.log" >&2
        echo "Hindsight did not start." >&2
        exit 1
    fi
    sleep 1
done
"$@"
