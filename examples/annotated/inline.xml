<?xml version="1.0" encoding="utf-8"?>
<root>
<articles>
<article id="ja-1">昨夜から<a>右下腹部</a>に<d certainty="positive">痛み</d>がある。<d certainty="negative">嘔吐</d>はない。</article>
<article id="ja-2">診察の結果、<d certainty="suspicious">虫垂炎</d>が疑われた。</article>
</articles>
</root>
