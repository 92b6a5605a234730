#include "core/lessons/lesson.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/request.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/settings/knobs.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostSections = 100;

/// What stands under one "## " heading.
struct Section {
    std::string title;
    int line = 0;
    std::string settings; ///< YAML, after enough empty lines to keep its line numbers
    std::string text;
    std::string subtitle; ///< its "### " heading
    std::vector<Answer> answers;
    std::string rest;
};

class SectionSplitter {
public:
    /// The first section is the lesson's own title and summary.
    std::vector<Section> run(std::string_view text) &&
    {
        for (std::string_view line : split(text, '\n')) {
            ++m_line;
            take(line.substr(0, line.find_last_not_of(" \t\r") + 1));
        }
        return std::move(m_sections);
    }

private:
    void take(std::string_view line)
    {
        Section& section = m_sections.back();
        if (m_inSettings) {
            m_inSettings = !line.starts_with("```");
            section.settings += m_inSettings ? fmt::format("{}\n", line) : "";
        } else if (line == "```yaml" && section.settings.empty() && m_sections.size() > 1 && !m_inCode) {
            m_inSettings = true;
            section.settings.assign(m_line, '\n');
        } else if (m_inCode || !takeStructure(line)) {
            m_inCode = m_inCode != line.starts_with("```");
            (section.subtitle.empty() ? section.text : section.rest) += fmt::format("{}\n", line);
        }
    }

    bool takeStructure(std::string_view line)
    {
        Section& section = m_sections.back();
        const std::string box = lowercase(line.substr(0, 6));
        if (line.starts_with("# ") && m_sections.size() == 1)
            section.title = trimmed(line.substr(2));
        else if (line.starts_with("## "))
            m_sections.push_back({std::string(trimmed(line.substr(3))), m_line, {}, {}, {}, {}, {}});
        else if (line.starts_with("### ") && section.subtitle.empty())
            section.subtitle = trimmed(line.substr(4));
        else if (!section.subtitle.empty() && (box == "- [ ] " || box == "- [x] "))
            section.answers.push_back({std::string(trimmed(line.substr(box.size()))), box == "- [x] "});
        else
            return false;
        return true;
    }

    std::vector<Section> m_sections{Section()};
    int m_line = 0;
    bool m_inSettings = false;
    bool m_inCode = false;
};

std::vector<std::string> textsOf(const std::optional<JsonNode>& node)
{
    return mapped(!node            ? std::vector<JsonNode>()
                  : node->isList() ? node->items()
                                   : std::vector{*node},
                  &JsonNode::text);
}

Scenario changed(Scenario scenario, const std::optional<JsonNode>& changes, Warnings& warnings)
{
    return changes ? withChanges(std::move(scenario), *changes, warnings) : scenario;
}

/// As `factsOf` spells them.
std::vector<std::string> keysOf(const std::optional<JsonNode>& changes)
{
    return mapped(changes ? changes->keys() : std::vector<std::string>(), [](const std::string& key) {
        const Setting* setting = settingNamed(key);
        return setting != nullptr ? std::string(setting->key) : key;
    });
}

class LessonReader {
public:
    LessonReader(const std::string& file, const fs::path& folder, Warnings& warnings) : m_warnings(warnings)
    {
        m_lesson.file = file;
        m_lesson.folder = folder;
        const std::string stem = lowercase(fs::path(file).stem().string());
        m_lesson.name = stem.substr(std::min(stem.find_first_not_of("0123456789-_ "), stem.size() - 1));
    }

    Lesson read(std::string_view text) &&
    {
        const std::vector<Section> sections = SectionSplitter().run(text);
        if (sections.front().title.empty() || sections.size() == 1 || sections.size() > mostSections)
            throw InputError(m_lesson.file, "line 1", "is not a lesson",
                             fmt::format("Begin with \"# Title\", and give each of up to {} steps a \"## Heading\"",
                                         mostSections - 1));
        m_lesson.title = sections.front().title;
        m_lesson.summary = trimmed(sections.front().text);
        for (const Section& section : std::span(sections).subspan(1)) {
            if (m_lesson.challenge)
                refuse(section, "a step follows the challenge", "Put the challenge last");
            const JsonNode settings = settingsOf(section);
            if (settings.mentions("goals"))
                m_lesson.challenge = challengeOf(section, settings);
            else
                m_lesson.steps.push_back(stepOf(section, settings));
        }
        return std::move(m_lesson);
    }

private:
    [[noreturn]] void refuse(const Section& section, std::string_view cause, std::string_view remedy) const
    {
        throw InputError(m_lesson.file, fmt::format("line {}", section.line), cause, remedy);
    }

    std::string placeOf(const Section& section) const
    {
        return fmt::format("{}: line {}", m_lesson.file, section.line);
    }

    /// A mistake in the YAML names its own line, and one in a value that of the heading.
    JsonNode settingsOf(const Section& section) const
    {
        const JsonNode settings = parseYaml(trimmed(section.settings).empty() ? "{}" : section.settings, m_lesson.file);
        return JsonNode::parse(settings.written(), placeOf(section));
    }

    Scenario valid(Scenario scenario, const Section& section) const
    {
        requireValid(scenario, placeOf(section));
        return scenario;
    }

    JsonNode scenarioFile(const JsonNode& name) const
    {
        const auto refuseName = [&] { name.fail("there is no such file", "Name a scenario in the lesson's folder"); };
        if (!m_lesson.folder.empty()) {
            const fs::path path = fileWithin(m_lesson.folder, name.text());
            if (std::error_code error; !fs::is_regular_file(path, error))
                refuseName();
            return JsonNode::parse(readText(path), path.string());
        }
        const std::string path = "lessons/" + name.text();
        if (embeddedText(path).empty())
            refuseName();
        return JsonNode::parse(embeddedText(path), path);
    }

    /// From its own file, or else from where the step before ended.
    Scenario startOf(const Section& section, const JsonNode& settings)
    {
        const std::optional<JsonNode> name = settings.find("scenario");
        if (!name && m_lesson.steps.empty())
            refuse(section, "the first step names no scenario", "Add a yaml block with \"scenario: FILE.json\"");
        if (!name)
            return valid(changed(m_lesson.steps.back().after, settings.find("set"), m_warnings), section);
        const JsonNode root = scenarioFile(*name);
        if (ownFormatOf(root) != OwnFormat::Scenario)
            root.fail("is not a scenario", "Save one from the window, or with `shardscope simulate --save`");
        return valid(changed(readScenario(root, m_warnings), settings.find("set"), m_warnings), section);
    }

    static Exhibit exhibitOf(const JsonNode& settings)
    {
        const std::optional<JsonNode> view = settings.find("show");
        const JsonNode figure = settings.find("figure").value_or(JsonNode::parse("{}", {}));
        Exhibit exhibit{view ? view->choice<Focus>() : Focus::Timeline};
        for (std::string key : figure.keys()) {
            const std::string value = figure.at(key).spelled();
            std::ranges::replace(key, '_', '-');
            exhibit.flags["--" + key] = value;
        }
        return exhibit;
    }

    std::vector<std::string> controlsIn(const Section& section, const JsonNode& settings, std::string_view list,
                                        const Scenario& scenario) const
    {
        std::vector<std::string> keys = textsOf(settings.find(list));
        const std::vector<Fact> facts = factsOf(scenario);
        for (const std::string& key : keys) {
            if (!fromKey<KnobSection>(key) && !hasItem(facts, key, &Fact::key))
                refuse(section, fmt::format("{}: there is no setting \"{}\"", list, key),
                       "`shardscope list settings` shows them");
        }
        return keys;
    }

    LessonStep stepOf(const Section& section, const JsonNode& settings)
    {
        settings.read({}, {"scenario", "set", "show", "figure", "then", "claims", "controls"}, m_warnings);
        if (!section.subtitle.empty() &&
            (section.answers.size() < 2 || std::ranges::count(section.answers, true, &Answer::isRight) != 1))
            refuse(section, "the question needs two or more answers, of which one is right",
                   "Write \"- [x] \" before that one and \"- [ ] \" before the others");
        if (section.subtitle.empty() && settings.mentions("then"))
            refuse(section, "the step has a \"then\" but asks nothing", "Add a \"### Question\" with its answers");
        const Scenario before = startOf(section, settings);
        std::vector<std::string> controls = controlsIn(section, settings, "controls", before);
        append(controls, keysOf(settings.find("then")));
        return {.title = section.title,
                .line = section.line,
                .before = before,
                .after = valid(changed(before, settings.find("then"), m_warnings), section),
                .exhibit = exhibitOf(settings),
                .text = std::string(trimmed(section.text)),
                .question = section.subtitle,
                .answers = section.answers,
                .outcome = std::string(trimmed(section.rest)),
                .claims = textsOf(settings.find("claims")),
                .controls = std::move(controls)};
    }

    Challenge challengeOf(const Section& section, const JsonNode& settings)
    {
        settings.read({}, {"scenario", "set", "show", "figure", "goals", "may_change", "solution"}, m_warnings);
        const Scenario start = startOf(section, settings);
        std::vector<std::string> mayChange = controlsIn(section, settings, "may_change", start);
        if (mayChange.empty())
            mayChange.emplace_back(keyOf(KnobSection::Strategy));
        return {.title = section.title,
                .line = section.line,
                .start = start,
                .solution = valid(changed(start, settings.at("solution"), m_warnings), section),
                .exhibit = exhibitOf(settings),
                .text = std::string(trimmed(section.text)),
                .hint = std::string(trimmed(section.rest)),
                .goals = textsOf(settings.find("goals")),
                .mayChange = std::move(mayChange),
                .solutionKeys = keysOf(settings.find("solution"))};
    }

    Lesson m_lesson;
    Warnings& m_warnings;
};

} // namespace

Flags Exhibit::allFlags() const
{
    Flags all = flags;
    const std::vector<std::string_view> words = wordsOf(traitsOf(focus).flags);
    for (std::size_t index = 0; index < words.size(); index += 2)
        all.emplace(words[index], words[index + 1]);
    return all;
}

Scenario withChanges(Scenario scenario, const JsonNode& changes, Warnings& warnings)
{
    Request request{.base = std::move(scenario)};
    for (const std::string& key : changes.keys()) {
        if (key == "stack")
            request.stack = readStack(changes.at(key), warnings);
        else
            request.state(key, changes.at(key));
    }
    return resolve(request, warnings);
}

fs::path fileWithin(const fs::path& folder, std::string_view name)
{
    std::error_code error;
    const fs::path root = fs::canonical(folder, error);
    // With ".." left in, what follows a folder that does not exist would not be checked for links.
    const fs::path file = error ? fs::path() : fs::weakly_canonical((root / name).lexically_normal(), error);
    const fs::path way = file.lexically_relative(root);
    if (error || way.empty() || *way.begin() == "..")
        throw InputError(folder.string(), name, "lies outside the lesson's folder", "Put the file in that folder");
    return file;
}

Lesson readLesson(std::string_view text, const std::string& file, const fs::path& folder, Warnings& warnings)
{
    return LessonReader(file, folder, warnings).read(plainLinesOf(text, file));
}

Lesson readLesson(const fs::path& path, Warnings& warnings)
{
    const fs::path folder = fs::absolute(path).parent_path();
    return readLesson(readText(fileWithin(folder, path.filename().string())), path.string(), folder, warnings);
}

} // namespace shardscope
