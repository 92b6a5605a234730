#include "core/formats/chrome/chrome_events.h"

#include "core/base/text.h"
#include "core/syntax/json_node.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <istream>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <variant>

namespace shardscope {
namespace {

/// Past the year 2065 since 1970, and a sum of three such times still fits.
constexpr double mostMicroseconds = 3e15;
constexpr std::size_t mostValueBytes = std::size_t{256} << 20;

/// What an open object or list is.
enum class Level : std::uint8_t { Other, Root, Distribution, Devices, Device, Events, Event, Arguments };

/// A key that we read, and what its value is: a level that it opens, or where it goes.
struct KnownKey {
    Level within;
    std::string_view name;
    std::variant<Level, std::string ChromeEvent::*, std::optional<Duration> ChromeEvent::*, std::int64_t ChromeEvent::*,
                 std::string ChromeHeader::*, void (*)(ChromeHeader&, std::int64_t)>
        target;
};

int asGpuCount(std::int64_t value)
{
    return static_cast<int>(std::clamp<std::int64_t>(value, 0, maxDevices));
}

constexpr auto knownKeys = std::to_array<KnownKey>({
    {Level::Event, "ph", &ChromeEvent::phase},
    {Level::Event, "cat", &ChromeEvent::category},
    {Level::Event, "name", &ChromeEvent::name},
    {Level::Event, "pid", &ChromeEvent::process},
    {Level::Event, "tid", &ChromeEvent::thread},
    {Level::Event, "ts", &ChromeEvent::start},
    {Level::Event, "dur", &ChromeEvent::length},
    {Level::Event, "args", Level::Arguments},
    {Level::Event, "id", &ChromeEvent::id},
    {Level::Arguments, "name", &ChromeEvent::givenName},
    {Level::Arguments, "Collective name", &ChromeEvent::collective},
    {Level::Arguments, "role", &ChromeEvent::role},
    {Level::Arguments, "pass", &ChromeEvent::pass},
    {Level::Arguments, "microbatch", &ChromeEvent::microBatch},
    {Level::Arguments, "layer", &ChromeEvent::layer},
    {Level::Arguments, "mb_id", &ChromeEvent::microBatch},
    {Level::Arguments, "step", &ChromeEvent::step},
    {Level::Arguments, "bytes", &ChromeEvent::bytes},
    {Level::Arguments, "dtype", &ChromeEvent::elementType},
    {Level::Arguments, "In msg nelems", &ChromeEvent::elementsIn},
    {Level::Arguments, "Out msg nelems", &ChromeEvent::elementsOut},
    {Level::Arguments, "Group size", &ChromeEvent::groupSize},
    {Level::Arguments, "Process Group Name", &ChromeEvent::groupName},
    {Level::Arguments, "Process Group Description", &ChromeEvent::groupPurpose},
    {Level::Arguments, "Process Group Ranks", &ChromeEvent::groupRanks},
    {Level::Root, "deviceProperties", Level::Devices},
    {Level::Device, "name", &ChromeHeader::gpu},
    {Level::Root, "traceEvents", Level::Events},
    {Level::Root, "distributedInfo", Level::Distribution},
    {Level::Root, "baseTimeNanoseconds",
     +[](ChromeHeader& header, std::int64_t time) {
         header.clockBase =
             Duration(std::clamp<std::int64_t>(time, 0, static_cast<std::int64_t>(1e3 * mostMicroseconds)));
     }},
    {Level::Distribution, "rank", +[](ChromeHeader& header, std::int64_t rank) { header.rank = asGpuCount(rank); }},
    {Level::Distribution, "world_size",
     +[](ChromeHeader& header, std::int64_t size) { header.worldSize = asGpuCount(size); }},
});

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

struct ByteStream {
    using Ch = char;

    bool isAtEnd() const { return source.sgetc() == EOF; }
    Ch Peek() const { return static_cast<Ch>(std::max(0, source.sgetc())); }
    Ch Take()
    {
        ++bytesRead;
        return static_cast<Ch>(std::max(0, source.sbumpc()));
    }
    std::size_t Tell() const { return bytesRead; }

    // Only for parsing in place.
    static Ch* PutBegin() { return nullptr; }
    static void Put(Ch /*letter*/) {}
    static std::size_t PutEnd(Ch* /*begin*/) { return 0; }

    std::streambuf& source;
    std::size_t bytesRead = 0;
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
        if (m_key != nullptr)
            std::visit([&](auto target) { store(target, {text, length}); }, m_key->target);
        return true;
    }

    bool Key(const char* text, unsigned length, bool /*copy*/)
    {
        const auto* known = std::ranges::find_if(knownKeys, [&](const KnownKey& key) {
            return key.within == m_levels.back() && key.name == std::string_view(text, length);
        });
        m_key = known == knownKeys.end() ? nullptr : known;
        return true;
    }

    bool StartObject()
    {
        if (m_levels.empty())
            return open(Level::Root);
        if (m_levels.back() == Level::Devices)
            return open(Level::Device);
        if (m_levels.back() != Level::Events)
            return open(openedLevel() == Level::Events ? Level::Other : openedLevel());
        ++m_events;
        m_event = {};
        return open(Level::Event);
    }

    bool StartArray()
    {
        const Level level = m_levels.empty() ? Level::Events : openedLevel();
        return open(level == Level::Events || level == Level::Devices ? level : Level::Other);
    }

    bool EndObject(unsigned members)
    {
        if (m_levels.back() == Level::Event)
            m_take(m_event);
        return EndArray(members);
    }

    bool EndArray(unsigned /*items*/)
    {
        m_levels.pop_back();
        m_key = nullptr;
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
        m_key = nullptr;
        return true;
    }

    Level openedLevel() const
    {
        const Level* level = m_key != nullptr ? std::get_if<Level>(&m_key->target) : nullptr;
        return level != nullptr ? *level : Level::Other;
    }

    static std::int64_t wholeNumberIn(std::string_view digits)
    {
        std::int64_t value = 0;
        std::from_chars(digits.begin(), digits.end(), value);
        return value;
    }

    void store(Level /*level*/, std::string_view /*text*/) {}
    void store(std::string ChromeEvent::* member, std::string_view text) { m_event.*member = text; }
    void store(std::string ChromeHeader::* member, std::string_view text) { m_header.*member = text; }
    void store(std::int64_t ChromeEvent::* member, std::string_view text) { m_event.*member = wholeNumberIn(text); }
    void store(void (*set)(ChromeHeader&, std::int64_t), std::string_view text) { set(m_header, wholeNumberIn(text)); }

    void store(std::optional<Duration> ChromeEvent::* time, std::string_view text)
    {
        m_event.*time = fromMicroseconds(text);
        if (!(m_event.*time))
            throw InputError(m_file, fmt::format("event {}", m_events),
                             fmt::format("the time {:.40} is out of range or no number", text),
                             "Give times in microseconds");
    }

    const std::string& m_file;
    const std::function<void(const ChromeEvent&)>& m_take;
    std::vector<Level> m_levels;
    const KnownKey* m_key = nullptr; ///< of the next value
    std::int64_t m_events = 0;
    ChromeEvent m_event;
    ChromeHeader m_header;
};

} // namespace

ChromeHeader readChromeEvents(std::istream& in, const std::string& file,
                              const std::function<void(const ChromeEvent&)>& take)
{
    constexpr unsigned notation = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseCommentsFlag |
                                  rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNanAndInfFlag;
    ByteStream bytes{*in.rdbuf()};
    for (const char mark : std::string_view("\xEF\xBB\xBF")) {
        if (bytes.Peek() == mark)
            bytes.Take();
    }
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
        throw InputError(file, place(bytes.bytesRead), error.what(), "Check that this is the right file");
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
