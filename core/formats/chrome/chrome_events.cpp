#include "core/formats/chrome/chrome_events.h"

#include "core/base/text.h"
#include "core/syntax/json_node.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <istream>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace shardscope {
namespace {

/// Past the year 2065 since 1970, and a sum of three such times still fits.
constexpr double mostMicroseconds = 3e15;
constexpr std::size_t mostValueBytes = std::size_t{256} << 20;

/// Where a value goes.
enum class EventField : std::uint8_t {
    Other,
    Events,
    Distribution,
    Rank,
    WorldSize,
    ClockBase,
    Phase,
    Category,
    Name,
    Process,
    Thread,
    Start,
    Length,
    Arguments,
    GivenName,
    Collective,
    Role,
    Pass,
    MicroBatch,
    Layer
};

using KeyName = std::pair<std::string_view, EventField>;

constexpr auto rootKeys = std::to_array<KeyName>({{"traceEvents", EventField::Events},
                                                  {"distributedInfo", EventField::Distribution},
                                                  {"baseTimeNanoseconds", EventField::ClockBase}});
constexpr auto distributionKeys =
    std::to_array<KeyName>({{"rank", EventField::Rank}, {"world_size", EventField::WorldSize}});
constexpr auto eventKeys = std::to_array<KeyName>({{"ph", EventField::Phase},
                                                   {"cat", EventField::Category},
                                                   {"name", EventField::Name},
                                                   {"pid", EventField::Process},
                                                   {"tid", EventField::Thread},
                                                   {"ts", EventField::Start},
                                                   {"dur", EventField::Length},
                                                   {"args", EventField::Arguments}});
constexpr auto argumentKeys = std::to_array<KeyName>({{"name", EventField::GivenName},
                                                      {"Collective name", EventField::Collective},
                                                      {"role", EventField::Role},
                                                      {"pass", EventField::Pass},
                                                      {"microbatch", EventField::MicroBatch},
                                                      {"layer", EventField::Layer}});

/// What an open object or list is.
enum class Level : std::uint8_t { Other, Root, Distribution, Events, Event, Arguments };

std::span<const KeyName> keysOf(Level level)
{
    switch (level) {
    case Level::Root: return rootKeys;
    case Level::Distribution: return distributionKeys;
    case Level::Event: return eventKeys;
    case Level::Arguments: return argumentKeys;
    default: return {};
    }
}

/// A double cannot hold the nanoseconds of a time since 1970, so the digits on either side of the point are read apart.
/// Nothing if it is no number or out of range.
std::optional<Duration> fromMicroseconds(std::string_view digits)
{
    std::int64_t whole = 0;
    const char* end = digits.data() + digits.size();
    const auto [point, error] = std::from_chars(digits.data(), end, whole);
    const auto isDigit = [](char letter) { return letter >= '0' && letter <= '9'; };
    if (error != std::errc() || digits.starts_with('-') || static_cast<double>(whole) > mostMicroseconds ||
        (point != end && (*point != '.' || !std::all_of(point + 1, end, isDigit)))) {
        const std::optional<double> value = parseNumber(digits);
        return value && std::abs(*value) <= mostMicroseconds ? std::optional(Duration(std::llround(*value * 1e3)))
                                                             : std::nullopt;
    }
    std::int64_t tenthsOfNanoseconds = 0;
    for (std::ptrdiff_t place = 1; place <= 4; ++place)
        tenthsOfNanoseconds = 10 * tenthsOfNanoseconds + (place < end - point ? point[place] - '0' : 0);
    return Duration(1000 * whole + (tenthsOfNanoseconds + 5) / 10);
}

class Pieces {
public:
    explicit Pieces(std::streambuf& source) : m_source(source), m_piece(std::size_t{1} << 16) {}

    /// Followed by a zero. Empty at the end.
    std::string_view next()
    {
        const auto bytes = static_cast<std::size_t>(m_source.sgetn(m_piece.data(), std::ssize(m_piece) - 1));
        m_piece[bytes] = '\0';
        m_bytesRead += bytes;
        return {m_piece.data(), bytes};
    }

    std::size_t bytesRead() const { return m_bytesRead; }

private:
    std::streambuf& m_source;
    std::vector<char> m_piece;
    std::size_t m_bytesRead = 0;
};

// RapidJSON calls these by its own names. It serves here because nlohmann_json takes over 30 s for a gigabyte.
// NOLINTBEGIN(readability-identifier-naming)

/// Holds the value that is being read. RapidJSON would let that grow until malloc fails, and then crash.
class BoundedAllocator : public rapidjson::CrtAllocator {
public:
    void* Realloc(void* block, std::size_t bytes, std::size_t newBytes)
    {
        if (newBytes > mostValueBytes)
            throw std::length_error("a value is longer than the limit of " + formatBytes(mostValueBytes));
        return CrtAllocator::Realloc(block, bytes, newBytes);
    }
};

class ByteStream {
public:
    using Ch = char;

    explicit ByteStream(Pieces& pieces) : m_pieces(&pieces)
    {
        fetch();
        if (std::string_view(m_next, m_end).starts_with("\xEF\xBB\xBF"))
            m_next += 3;
    }

    bool isAtEnd() const { return m_next == m_end; }

    Ch Peek() const { return *m_next; }
    Ch Take()
    {
        const Ch letter = *m_next;
        if (++m_next >= m_end)
            fetch();
        return letter;
    }
    std::size_t Tell() const { return m_pieces->bytesRead() - (m_end - m_next); }

    // Only for parsing in place.
    static Ch* PutBegin() { return nullptr; }
    static void Put(Ch /*letter*/) {}
    static std::size_t PutEnd(Ch* /*begin*/) { return 0; }

private:
    void fetch()
    {
        const std::string_view piece = m_pieces->next();
        m_next = piece.data();
        m_end = m_next + piece.size();
    }

    Pieces* m_pieces;
    const char* m_next = nullptr;
    const char* m_end = nullptr;
};

class EventParser final : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventParser> {
public:
    EventParser(const std::string& file, const std::function<void(const ChromeEvent&)>& take)
        : m_file(file), m_take(take)
    {
    }

    const ChromeHeader& header() const { return m_header; }
    std::int64_t events() const { return m_events; }

    /// Numbers come here too.
    bool String(const char* text, unsigned length, bool /*copy*/)
    {
        if (std::string* target = textFor(m_slot))
            target->assign(text, length);
        else if (m_slot != EventField::Other)
            takeNumber({text, length});
        return true;
    }

    bool Key(const char* text, unsigned length, bool /*copy*/)
    {
        const std::span<const KeyName> keys = keysOf(m_levels.back());
        const auto known = std::ranges::find(keys, std::string_view(text, length), &KeyName::first);
        m_slot = known == keys.end() ? EventField::Other : known->second;
        return true;
    }

    bool StartObject()
    {
        if (m_levels.empty())
            return open(Level::Root);
        if (m_levels.back() != Level::Events)
            return open(m_slot == EventField::Arguments      ? Level::Arguments
                        : m_slot == EventField::Distribution ? Level::Distribution
                                                             : Level::Other);
        startEvent();
        return open(Level::Event);
    }

    bool StartArray() { return open(m_levels.empty() || m_slot == EventField::Events ? Level::Events : Level::Other); }

    bool EndObject(unsigned members)
    {
        if (m_levels.back() == Level::Event)
            m_take(m_event);
        return EndArray(members);
    }

    bool EndArray(unsigned /*items*/)
    {
        m_levels.pop_back();
        m_slot = EventField::Other;
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

private:
    bool open(Level level)
    {
        if (m_levels.size() > maxNesting)
            throw InputError(m_file, {}, fmt::format("the JSON is nested more than {} deep", maxNesting),
                             "Check that this is the right file");
        m_levels.push_back(level);
        m_slot = EventField::Other;
        return true;
    }

    /// The strings keep their storage.
    void startEvent()
    {
        ++m_events;
        for (std::string* text : {&m_event.phase, &m_event.category, &m_event.name, &m_event.process, &m_event.thread,
                                  &m_event.givenName, &m_event.collective, &m_event.role, &m_event.pass})
            text->clear();
        m_event.start = m_event.length = std::nullopt;
        m_event.microBatch = 0;
        m_event.layer = -1;
    }

    std::string* textFor(EventField slot)
    {
        switch (slot) {
        case EventField::Phase: return &m_event.phase;
        case EventField::Category: return &m_event.category;
        case EventField::Name: return &m_event.name;
        case EventField::Process: return &m_event.process;
        case EventField::Thread: return &m_event.thread;
        case EventField::GivenName: return &m_event.givenName;
        case EventField::Collective: return &m_event.collective;
        case EventField::Role: return &m_event.role;
        case EventField::Pass: return &m_event.pass;
        default: return nullptr;
        }
    }

    void takeNumber(std::string_view digits)
    {
        if (m_slot == EventField::Start || m_slot == EventField::Length) {
            std::optional<Duration>& time = m_slot == EventField::Start ? m_event.start : m_event.length;
            time = fromMicroseconds(digits);
            if (!time)
                throw InputError(m_file, fmt::format("event {}", m_events),
                                 fmt::format("the time {:.40} is out of range or no number", digits),
                                 "Give times in microseconds");
            return;
        }
        std::int64_t value = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), value);
        const auto count = static_cast<int>(std::clamp<std::int64_t>(value, 0, maxDevices));
        switch (m_slot) {
        case EventField::Rank: m_header.rank = count; break;
        case EventField::WorldSize: m_header.worldSize = count; break;
        case EventField::ClockBase:
            m_header.clockBase =
                Duration(std::clamp(value, std::int64_t{0}, static_cast<std::int64_t>(1e3 * mostMicroseconds)));
            break;
        case EventField::MicroBatch: m_event.microBatch = value; break;
        case EventField::Layer: m_event.layer = value; break;
        default: break;
        }
    }

    const std::string& m_file;
    const std::function<void(const ChromeEvent&)>& m_take;
    std::vector<Level> m_levels;
    EventField m_slot = EventField::Other; ///< of the next value
    std::int64_t m_events = 0;
    ChromeEvent m_event;
    ChromeHeader m_header;
};

} // namespace
} // namespace shardscope

/// The parser then works on a copy that stays in registers.
template <>
struct rapidjson::StreamTraits<shardscope::ByteStream> {
    static constexpr int copyOptimization = 1;
};

namespace shardscope {

ChromeHeader readChromeEvents(std::istream& in, const std::string& file,
                              const std::function<void(const ChromeEvent&)>& take)
{
    constexpr unsigned notation = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseCommentsFlag |
                                  rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;
    Pieces pieces(*in.rdbuf());
    ByteStream bytes(pieces);
    EventParser parser(file, take);
    const auto place = [&](std::size_t offset) {
        return fmt::format("byte {}, after {}", formatGrouped(static_cast<std::int64_t>(offset)),
                           formatCount(parser.events(), "event"));
    };
    rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, BoundedAllocator> reader;
    rapidjson::ParseResult outcome;
    try {
        outcome = reader.Parse<notation>(bytes, parser);
    } catch (const std::length_error& error) {
        throw InputError(file, place(pieces.bytesRead()), error.what(), "Check that this is the right file");
    }
    if (outcome.IsError() && !bytes.isAtEnd()) {
        const std::string cause = lowercase(rapidjson::GetParseError_En(outcome.Code()));
        throw InputError(file, place(outcome.Offset()), "not valid JSON: " + cause.substr(0, cause.size() - 1),
                         "Fix the text at that place, or cut the file off before it");
    }
    ChromeHeader header = parser.header();
    header.isCutShort = outcome.IsError();
    return header;
}

} // namespace shardscope
