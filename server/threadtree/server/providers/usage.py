"""Reads a provider's report of the tokens that a reply used."""

from threadtree.protocol.content import TokenUsageBreakdown
from threadtree.server.errors import invalid
from threadtree.server.jsontext import Json
from threadtree.server.providers.shape import Shape


def parse_usage(usage: Json) -> TokenUsageBreakdown:
    """Takes any of the three APIs' spellings, or a `TokenUsageBreakdown`."""
    report = Shape(usage, "usage")
    if report.get("inputTokens") is not None:
        prompt, cached = report.count("inputTokens"), report.count("cachedInputTokens")
        output, reasoning = report.count("outputTokens"), report.count("reasoningOutputTokens")
    elif report.get("prompt_tokens") is not None:
        prompt, output = report.count("prompt_tokens"), report.count("completion_tokens")
        cached = report.optional_child("prompt_tokens_details").count("cached_tokens")
        reasoning = report.optional_child("completion_tokens_details").count("reasoning_tokens")
    elif report.get("input_tokens") is not None:
        # Anthropic counts cached tokens beside the input; OpenAI counts them within it.
        read = report.count("cache_read_input_tokens")
        prompt = report.count("input_tokens") + read + report.count("cache_creation_input_tokens")
        cached = read or report.optional_child("input_tokens_details").count("cached_tokens")
        output = report.count("output_tokens")
        reasoning = report.optional_child("output_tokens_details").count("reasoning_tokens")
    else:
        raise invalid("usage: expected one of prompt_tokens, input_tokens and inputTokens")
    return TokenUsageBreakdown(
        total_tokens=prompt + output,
        input_tokens=prompt,
        cached_input_tokens=cached,
        output_tokens=output,
        reasoning_output_tokens=reasoning,
    )
