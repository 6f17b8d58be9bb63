# The providers of AI clients. A file given to --hits-table has the same form, and adds to this one.
OpenAI:
  answer_fetch: [ChatGPT-User]
  search_index: [OAI-SearchBot]
  training: [GPTBot]
  ai_crawler: [OAI-AdsBot]
  ranges:
    - https://openai.com/gptbot.json
    - https://openai.com/searchbot.json
    - https://openai.com/chatgpt-user.json
    - https://openai.com/adsbot.json
    - https://openai.com/chatgpt-agents.json
    - https://openai.com/chatgpt-connectors.json
Anthropic:
  answer_fetch: [Claude-User]
  search_index: [Claude-SearchBot]
  training: [ClaudeBot, anthropic-ai]
  ranges:
    - https://claude.com/crawling/bots.json
Perplexity:
  answer_fetch: [Perplexity-User]
  search_index: [PerplexityBot]
  reverse_dns: [perplexity.ai]
  incomplete: true
  ranges:
    - https://www.perplexity.ai/perplexitybot.json
    - https://www.perplexity.ai/perplexity-user.json
Google:
  answer_fetch: [Gemini-Deep-Research, Google-GeminiNotebook, Google-NotebookLM, Google-Read-Aloud, Google-Agent]
  training: [Google-CloudVertexBot, Google-Extended]
  ai_crawler: [GoogleOther]
  reverse_dns: [googlebot.com, google.com]
  ranges:
    - https://developers.google.com/static/crawling/ipranges/common-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/special-crawlers.json
    - https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers.json
    - https://developers.google.com/static/crawling/ipranges/user-triggered-fetchers-google.json
    - https://developers.google.com/static/crawling/ipranges/user-triggered-agents.json
Microsoft:
  answer_fetch: [Copilot]
  reverse_dns: [search.msn.com]
  ranges:
    - https://www.bing.com/toolbox/bingbot.json
xAI:
  answer_fetch: [Grok-DeepSearch]
  search_index: [xAI-SearchBot]
  ai_crawler: [xAI-Web-Crawler, GrokBot, xAI-Bot]
Mistral:
  answer_fetch: [MistralAI-User]
  search_index: [MistralAI-Index]
  ranges:
    - https://mistral.ai/mistralai-user-ips.json
    - https://mistral.ai/mistralai-index-ips.json
Apple:
  search_index: [Applebot]
  training: [Applebot-Extended]
  reverse_dns: [applebot.apple.com]
  ranges:
    - https://search.developer.apple.com/applebot.json
Amazon:
  answer_fetch: [Amzn-User]
  search_index: [Amzn-SearchBot]
  training: [Amazonbot]
  reverse_dns: [crawl.amazonbot.amazon]
Meta:
  answer_fetch: [Meta-ExternalFetcher]
  search_index: [Meta-WebIndexer]
  training: [Meta-ExternalAgent]
  ranges:
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/32934/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/63293/aggregated.json
DuckDuckGo:
  answer_fetch: [DuckAssistBot]
  ranges:
    - https://duckduckgo.com/duckassistbot.json
Moonshot AI:
  answer_fetch: [Kimi-User]
  search_index: [Kimi-SearchBot]
  ai_crawler: [KimiBot]
  ranges:
    - https://www.kimi.com/policies/kimi-user.json
    - https://www.kimi.com/policies/kimi-searchbot.json
    - https://www.kimi.com/policies/kimibot.json
Alibaba:
  answer_fetch: [Qwen-User]
  ai_crawler: [QwenBot, TongyiBot, AliyunBot]
ByteDance:
  search_index: [TikTokSpider]
  training: [Bytespider]
  ai_crawler: [Doubaobot]
Baidu:
  ai_crawler: [ERNIEBot, YiyanBot]
DeepSeek:
  ai_crawler: [DeepSeekBot]
Zhipu AI:
  ai_crawler: [ChatGLM-Spider]
Cohere:
  training: [cohere-training-data-crawler, cohere-ai]
Allen AI:
  training: [AI2Bot]
You.com:
  ai_crawler: [YouBot]
  reverse_dns: [search.you.com]
Common Crawl:
  training: [CCBot]
  reverse_dns: [crawl.commoncrawl.org]
  ranges:
    - https://index.commoncrawl.org/ccbot.json

# Not a provider: a browser that asks for Markdown from one of these networks is taken to be automated.
datacentre:
  ranges:
    - https://ip-ranges.amazonaws.com/ip-ranges.json
    - https://www.gstatic.com/ipranges/cloud.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/8075/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/31898/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/136907/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/45102/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/132203/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/45090/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/24940/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/16276/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/14061/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/20473/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/63949/aggregated.json
    - https://raw.githubusercontent.com/ipverse/asn-ip/master/as/12876/aggregated.json
