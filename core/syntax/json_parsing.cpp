#include "core/syntax/json_parsing.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace shardscope {
namespace {

using nlohmann::json;

constexpr std::int64_t mostValues = 16'000'000;

std::string lineAndColumn(std::string_view text, std::size_t offset, int firstLine)
{
    const std::string_view before = text.substr(0, offset);
    const std::size_t lineStart = before.rfind('\n') + 1;
    return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + firstLine,
                       before.size() - lineStart + 1);
}

/// The library's message without its identifier, its position and the raw bytes that it quotes.
std::string causeOf(const json::exception& error)
{
    std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
    return std::string(message.substr(0, message.find("; last read")));
}

/// What people and Python write that JSON forbids, where the library would only say what it expected.
std::optional<std::string> slipAt(std::string_view text, std::size_t offset)
{
    const std::string_view rest = text.substr(offset);
    if ((rest.starts_with('}') || rest.starts_with(']')) && trimmed(text.substr(0, offset)).ends_with(','))
        return "a comma follows the last item";
    if (rest.starts_with("NaN") || rest.starts_with("Infinity"))
        return "NaN and Infinity are not numbers";
    if (rest.starts_with('\'') || rest.starts_with("“") || rest.starts_with("„"))
        return "text needs straight double quotes";
    if (rest.starts_with("\u00a0"))
        return "there is a non-breaking space";
    return std::nullopt;
}

/// Goes through a text before any of it is stored. A callback of json::parse could check as much, but takes time that
/// is quadratic in the objects of a list.
class Checker final : public json::json_sax_t {
public:
    explicit Checker(const std::string& file) : m_file(file) {}

    bool null() override { return count(); }
    bool boolean(bool) override { return count(); }
    bool number_integer(number_integer_t) override { return count(); }
    bool number_unsigned(number_unsigned_t) override { return count(); }
    bool number_float(number_float_t, const string_t&) override { return count(); }
    bool string(string_t&) override { return count(); }
    bool binary(binary_t&) override { return count(); }
    bool start_object(std::size_t) override { return open(); }
    bool start_array(std::size_t) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool parse_error(std::size_t, const std::string&, const json::exception&) override { return false; }

    bool key(string_t& name) override
    {
        if (!m_openKeys.back().insert(name).second)
            throw InputError(m_file, name, "the key is given twice", "Remove one of the two");
        return true;
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const
    {
        throw InputError(m_file, {}, cause, "Check that this is the right file");
    }

    bool count()
    {
        if (++m_values > mostValues)
            refuse(fmt::format("the JSON has more than the limit of {} values", formatGrouped(mostValues)));
        return true;
    }

    bool open()
    {
        m_openKeys.emplace_back();
        if (std::ssize(m_openKeys) > maxNesting)
            refuse(fmt::format("the JSON is nested more than {} deep", maxNesting));
        return count();
    }

    bool close()
    {
        m_openKeys.pop_back();
        return true;
    }

    const std::string& m_file;
    std::vector<std::set<std::string>> m_openKeys;
    std::int64_t m_values = 0;
};

} // namespace

json parseJson(std::string_view text, const std::string& file, int firstLine)
{
    Checker checker(file);
    json::sax_parse(text, &checker, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    try {
        return json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const json::parse_error& error) {
        const std::string place = lineAndColumn(text, error.byte - 1, firstLine);
        if (error.byte > text.size())
            throw InputError(file, place, "the JSON ends before it is complete",
                             "The file is cut short: copy or download it again");
        const std::string cause = slipAt(text, error.byte - 1).value_or(causeOf(error));
        throw InputError(file, place, "not valid JSON: " + cause, "Fix the text at that place");
    } catch (const json::exception& error) {
        throw InputError(file, {}, "not valid JSON: " + causeOf(error), "Fix that value");
    }
}

} // namespace shardscope
