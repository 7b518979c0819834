"""Hindsight's HTTP API. A bank is a project."""

import uuid

import msgspec
from starlette.exceptions import HTTPException
from starlette.routing import Route

from pumice.bank_api import recall, retain
from pumice.errors import NotFound
from pumice.notes.dates import timestamp
from pumice.privacy.credentials import redact
from pumice.records.model import digest_of
from pumice.server.access import token_of
from pumice.server.backends.backend import Backend
from pumice.server.hindsight import requests as shapes
from pumice.server.hindsight.bank import ServedBank
from pumice.server.hindsight.calls import Call, Json, router
from pumice.server.hindsight.operations import completed_at, note_operation
from pumice.workspace.lookup import find
from pumice.workspace.workspace import Workspace

_BANK = "/v1/default/banks/{bank_id}"
_API_VERSION = "1.1.0"
_ABSENT_FEATURES = """observations worker bank_config_api bank_llm_health file_upload_api
    document_export_api document_import_api audit_log llm_trace"""
_EVERY_TAG = recall.tag_test(())


def hindsight_routes(backend: Backend) -> list[Route]:
    route = router(backend)
    return [
        route("POST", f"{_BANK}/memories/recall", recall_memories),
        route("POST", f"{_BANK}/memories", retain_memories),
        route("DELETE", f"{_BANK}/memories", clear_memories),
        route("GET", f"{_BANK}/memories/list", list_memories),
        route("GET", f"{_BANK}/memories/{{memory_id}}", get_memory),
        route("GET", f"{_BANK}/documents", list_documents),
        route("GET", f"{_BANK}/documents/{{document_id:path}}", get_document),
        route("DELETE", f"{_BANK}/documents/{{document_id:path}}", delete_document),
        route("GET", f"{_BANK}/operations/{{operation_id}}", get_operation),
        route("POST", f"{_BANK}/reflect", reflect),
        route("PUT", _BANK, create_bank),
        route("DELETE", _BANK, delete_bank),
        route("GET", "/v1/default/banks", list_banks),
        route("GET", "/version", version),
    ]


def retain_memories(call: Call, body: shapes.Retain) -> Json:
    """Save items before answering, also with `async`: all of them, or none."""
    bank, registry = call.bank(), call.backend.registry
    retention = retain.admit_items(body.retained())
    operation = body.operation_id or (str(uuid.uuid4()) if body.in_background else None)

    def once(space: Workspace) -> None:
        # Checked under the project's lock, so a retry that races its original saves once.
        if body.operation_id and completed_at(registry, bank.project, body.operation_id):
            return
        retain.retain(space, retention)
        if operation:
            note_operation(registry, bank.project, operation)
        if not bank.noted("profile"):
            bank.note("profile", _new_profile(bank))

    bank.write(once)
    done = {"success": True, "bank_id": bank.id, "items_count": len(body.items)}
    return done | {"async": body.in_background, "operation_id": operation}


def recall_memories(call: Call, body: shapes.Recall) -> Json:
    """Find the memories that answer a query, within `max_tokens`."""
    bank = call.bank()
    if body.types and shapes.FACT_TYPE not in body.types:
        return {"results": []}
    passes = body.test()
    units = bank.read(
        lambda space: recall.recall(space, body.query, passes, body.max_tokens, body.budget)
    )
    return {"results": [_described(unit) | {"type": shapes.FACT_TYPE} for unit in units]}


def list_memories(call: Call, query: shapes.Listing) -> Json:
    """List a page of memories, newest first."""
    passes = recall.tag_test(query.tags, query.tags_match)
    is_narrowed = query.tags or query.tags_match == "exact" or query.q or query.document_id

    def look(space: Workspace) -> tuple[list[recall.Unit], int]:
        if query.type != shapes.FACT_TYPE:
            return [], 0
        if query.state == "valid" and not is_narrowed:
            return recall.listed_page(space, query.page)
        read = recall.listed if query.state == "valid" else recall.withheld
        found = read(space, passes, query.q, query.document_id)
        return found[query.page], len(found)

    units, total = call.bank().read(look)
    return {"items": [_list_item(unit, query.state) for unit in units], **query.counts(total)}


def get_memory(call: Call) -> Json:
    """Read one memory that still holds."""
    id = call.named("memory_id")
    found = call.bank().read(lambda s: list(recall.units(s, [find(s, id).verdict], _EVERY_TAG)))
    if not found:
        raise NotFound("That memory is withheld", hint="List with `state=invalidated` to see why.")
    return _list_item(found[0], "valid")


def clear_memories(call: Call, query: shapes.Listing) -> Json:
    """Retire every memory of the bank. Their history stays."""
    is_ours = query.type == shapes.FACT_TYPE
    count = call.bank().change(lambda space: retain.clear(space) if is_ours else 0)
    return {"success": True, "message": f"Retired {count}", "deleted_count": count}


def list_documents(call: Call, query: shapes.Listing) -> Json:
    """List a page of the documents that have memories."""
    bank = call.bank()
    passes = recall.tag_test(query.tags, query.tags_match)
    documents: dict[str, list[recall.Unit]] = {}
    for unit in bank.read(lambda space: recall.listed(space, passes)):
        if (id := unit.revision.document) and query.q.casefold() in id.casefold():
            documents.setdefault(id, []).append(unit)
    found = list(documents.values())
    return {
        "items": [_document(bank, units) for units in found[query.page]],
        **query.counts(len(found)),
    }


def get_document(call: Call) -> Json:
    """Read a document as its memories now have it."""
    bank, id = call.bank(), call.named("document_id")
    if not id or not (units := bank.read(lambda s: recall.listed(s, _EVERY_TAG, document=id))):
        raise _no_document()
    text = "\n\n".join(unit.text for unit in units)
    return _document(bank, units) | {"original_text": text, "content_hash": digest_of(text)}


def delete_document(call: Call) -> Json:
    """Retire a document's memories."""
    id = call.named("document_id")
    if not (count := call.bank().change(lambda space: retain.clear(space, id))):
        raise _no_document()
    done = {"success": True, "message": f"Retired {count}"}
    return done | {"document_id": id, "memory_units_deleted": count}


def get_operation(call: Call) -> Json:
    """Tell whether a retain is complete, as every acknowledged one is."""
    id = call.named("operation_id")
    when = completed_at(call.backend.registry, call.bank().project, id)
    status = "completed" if when else "not_found"
    return {"operation_id": id, "status": status, "created_at": when, "completed_at": when}


def reflect(call: Call) -> Json:
    """Answer 400, as Hindsight does when it has no model."""
    call.bank()
    raise HTTPException(400, "Reflect needs an LLM, and this server has none. Use recall.")


def create_bank(call: Call, body: shapes.Profile) -> Json:
    """Create a bank, or change its name, mission or disposition."""
    bank = call.bank()
    changes = {
        name: retain.stored_name(name, value) if isinstance(value, str) else value
        for name, value in msgspec.to_builtins(body).items()
        if value is not None
    }

    def update(_: Workspace) -> Json:
        profile: Json = (bank.noted("profile") or _new_profile(bank)) | changes
        bank.note("profile", profile)
        return profile

    return bank.write(update) | {"bank_id": bank.id}


def delete_bank(call: Call, query: shapes.Listing) -> Json:
    """Retire every memory of the bank, and take it off the list."""
    reply, bank = clear_memories(call, query), call.bank()
    if bank.exists:
        bank.note("profile", None)
    return reply


def list_banks(call: Call, query: shapes.Listing) -> Json:
    """List a page of the banks that the token reaches."""
    found = []
    for bank in map(call.bank, call.backend.projects(token_of(call.request))):
        profile = bank.noted("profile")
        if profile or _count(bank):
            found.append((bank, profile or _new_profile(bank) | {"created_at": None}))
    page = [profile | {"fact_count": _count(bank)} for bank, profile in found[query.page]]
    return {"banks": page, **query.counts(len(found))}


def version(call: Call) -> Json:
    """Name the version of Hindsight's API that is served, and its optional features."""
    features = dict.fromkeys(_ABSENT_FEATURES.split(), False)
    features |= {"mcp": True, "store_document_text": True}
    return {"api_version": _API_VERSION, "features": features}


def _described(unit: recall.Unit) -> Json:
    revision = unit.revision
    return {
        "id": revision.memory,
        "text": unit.text,
        "context": revision.context or None,
        "tags": revision.tags,
        "metadata": retain.metadata_of(revision.metadata),
        "document_id": revision.document or None,
        "mentioned_at": revision.occurred or revision.created or None,
    }


def _list_item(unit: recall.Unit, state: str) -> Json:
    item = _described(unit)
    return item | {"date": item["mentioned_at"], "fact_type": shapes.FACT_TYPE, "state": state}


def _document(bank: ServedBank, units: list[recall.Unit]) -> Json:
    revisions = [unit.revision for unit in units]
    return {
        "id": revisions[0].document,
        "bank_id": bank.id,
        "created_at": min(revision.created for revision in revisions),
        "updated_at": max(revision.created for revision in revisions),
        "memory_unit_count": len(units),
        "tags": list(dict.fromkeys(tag for revision in revisions for tag in revision.tags)),
        "document_metadata": retain.metadata_of(revisions[0].metadata),
    }


def _new_profile(bank: ServedBank) -> Json:
    disposition = msgspec.to_builtins(shapes.Disposition())
    # An id may be given as a URL with a password in it.
    named = dict.fromkeys(("bank_id", "name"), redact(bank.id).text) | {"mission": ""}
    return named | {"disposition": disposition, "created_at": timestamp()}


def _count(bank: ServedBank) -> int:
    return bank.read(lambda space: space.index.search.totals().documents)


def _no_document() -> NotFound:
    return NotFound("The bank has no such document", hint="List its documents to see the ids.")
