#include "core/step/span_search.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <algorithm>
#include <cctype>

namespace shardscope {
namespace {

std::string searchable(std::string_view text)
{
    std::string letters = lowercase(text);
    std::erase_if(letters, [](unsigned char letter) { return std::ispunct(letter) != 0; });
    return letters;
}

/// Tests each name, kind and role once, since a trace has millions of spans.
class SpanFilter {
public:
    SpanFilter(const Timeline& timeline, std::string_view words)
    {
        const std::string wanted = searchable(words);
        for (const std::string_view word : wordsOf(wanted)) {
            const auto hasWord = [word](std::string_view text) { return contains(searchable(text), word); };
            Word& hits = m_words.emplace_back();
            hits.inName = mapped(timeline.names, hasWord);
            for (const TimeCategory kind : allOf<TimeCategory>())
                hits.inKind[kind] = hasWord(labelOf(kind));
            for (const Role role : allOf<Role>())
                hits.inRole[role] = hasWord(labelOf(role));
        }
    }

    bool passes(const Span& span, bool knowsRole) const
    {
        return std::ranges::all_of(m_words, [&](const Word& word) {
            return word.inName[span.name] || word.inKind[span.kind] || (knowsRole && word.inRole[span.role]);
        });
    }

private:
    struct Word {
        std::vector<bool> inName;
        EnumArray<TimeCategory, bool> inKind;
        EnumArray<Role, bool> inRole;
    };

    std::vector<Word> m_words;
};

constexpr int noMatch = -1;

/// Adds what passes of the pattern, and gives its place.
int addMatchesOf(const Pattern& pattern, const SpanFilter& filter, bool knowsRoles, std::vector<Pattern>& patterns)
{
    Pattern part = pattern.withoutSpans();
    part.spans = filtered(pattern.spans, [&](const Span& span) { return filter.passes(span, knowsRoles); });
    if (part.spans.empty())
        return noMatch;
    for (const Span& span : part.spans)
        part.busy[span.kind] += span.time.length();
    patterns.push_back(std::move(part));
    return static_cast<int>(patterns.size()) - 1;
}

SpanOrder orderOf(const SpanPlace& place)
{
    return {place.time().start, place.device, place.track};
}

bool liesBeyond(SpanOrder one, SpanOrder other, Seek seek)
{
    return seek == Seek::Forwards ? one > other : one < other;
}

std::optional<SpanPlace> nextOnTrack(const Timeline& timeline, int device, int track, SpanOrder from, Seek seek)
{
    const bool forwards = seek == Seek::Forwards;
    const Interval view = forwards ? Interval{from.start - Duration(1), Duration::max()}
                                   : Interval{Duration::min(), from.start + Duration(1)};
    const std::span<const Clip> clips = clipsIn(timeline, trackOf(timeline.devices[device], track), view);
    for (std::size_t passed = 0; passed < clips.size(); ++passed) {
        const Clip& clip = clips[forwards ? passed : clips.size() - 1 - passed];
        const std::vector<Span>& spans = timeline.patterns[clip.pattern].spans;
        for (std::size_t index = 0; index < spans.size(); ++index) {
            const SpanPlace place{device, track, &clip, &spans[forwards ? index : spans.size() - 1 - index]};
            if (liesBeyond(orderOf(place), from, seek))
                return place;
        }
    }
    return std::nullopt;
}

std::optional<SpanPlace> nearestBeyond(const Timeline& timeline, SpanOrder from, Seek seek)
{
    std::optional<SpanPlace> nearest;
    for (int device = 0; device < std::ssize(timeline.devices); ++device) {
        for (int track = 0; track < trackCountOf(timeline.devices[device]); ++track) {
            if (const std::optional<SpanPlace> next = nextOnTrack(timeline, device, track, from, seek);
                next && (!nearest || liesBeyond(orderOf(*nearest), orderOf(*next), seek)))
                nearest = next;
        }
    }
    return nearest;
}

} // namespace

SpanMatches findSpans(const Timeline& timeline, std::string_view words)
{
    const SpanFilter filter(timeline, words);
    SpanMatches matches{emptyLanesOf(timeline)};
    std::vector<std::optional<int>> places(timeline.patterns.size());
    double seconds = 0;
    const auto copyMatches = [&](const Track& track, Track& copy) {
        for (const Clip& clip : track.clips) {
            std::optional<int>& place = places[clip.pattern];
            if (!place)
                place =
                    addMatchesOf(timeline.patterns[clip.pattern], filter, track.knowsPasses, matches.spans.patterns);
            if (*place == noMatch)
                continue;
            copy.clips.push_back({clip.start, *place, clip.microBatch});
            const Pattern& found = matches.spans.patterns[*place];
            matches.count += std::ssize(found.spans);
            seconds += toSeconds(found.busy.total());
        }
    };
    for (std::size_t device = 0; device < timeline.devices.size(); ++device) {
        for (const auto lane : {&DeviceLanes::computation, &DeviceLanes::communication}) {
            const std::vector<Track>& tracks = (timeline.devices[device].*lane).tracks;
            for (std::size_t track = 0; track < tracks.size(); ++track)
                copyMatches(tracks[track], (matches.spans.devices[device].*lane).tracks[track]);
        }
    }
    matches.share = seconds / toSeconds(timeline.length) / static_cast<double>(timeline.devices.size());
    return matches;
}

std::optional<SpanPlace> nextSpan(const Timeline& timeline, SpanOrder from, Seek seek)
{
    const std::optional<SpanPlace> next = nearestBeyond(timeline, from, seek);
    const SpanOrder farEnd{seek == Seek::Forwards ? -Duration(1) : timeline.length + Duration(1)};
    return next ? next : nearestBeyond(timeline, farEnd, seek);
}

} // namespace shardscope
