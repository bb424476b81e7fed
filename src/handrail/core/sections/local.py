from typing import Annotated

import msgspec

from handrail.core.sections.base import Section


class Local(Section):
    """Local models. Off until one is named."""

    endpoint: str = ""
    """An OpenAI-compatible server, such as `http://localhost:11434/v1`."""
    model: str = ""
    """The chat model for `review --local` and `distill`."""
    embed_model: str = ""
    """The embedding model for `index --embed`."""
    embed_endpoint: str = ""
    """The server of `embed_model`, where that is not `endpoint`."""
    query_prefix: str = ""
    """Put before a task, for embedding models that expect it: `"search_query: "`."""
    document_prefix: str = ""
    """Put before a file's text, likewise: `"search_document: "`."""
    context_tokens: Annotated[int, msgspec.Meta(ge=1024, le=1_000_000)] = 4096
    """The chat model's context, as it is served. Longer input is sent in parts."""
    timeout: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 120
    """Seconds to wait for a server to answer."""
    query_timeout: Annotated[int, msgspec.Meta(ge=1, le=3600)] = 3
    """Seconds that a ranking waits for a task's embedding, before it goes on without."""
