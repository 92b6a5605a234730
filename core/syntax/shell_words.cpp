#include "core/syntax/shell_words.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

bool isAnyOf(char letter, std::string_view letters)
{
    return contains(letters, {&letter, 1});
}

std::size_t endOfLine(std::string_view text, std::size_t at)
{
    return std::min(text.find('\n', at), text.size());
}

std::size_t endOfQuotes(std::string_view text, std::size_t start)
{
    for (std::size_t at = start + 1; at < text.size(); ++at) {
        if (text[at] == text[start])
            return at + 1;
        at += text[at] == '\\' && text[start] != '\'' ? 1 : 0;
    }
    return text.size();
}

class Lexer {
public:
    Lexer(std::string_view text, int firstLine) : m_text(text), m_line(firstLine) {}

    std::vector<ShellStatement> run() &&
    {
        while (m_at < m_text.size())
            step();
        endStatement(Ending::Plain);
        return std::move(m_statements);
    }

private:
    using Ending = ShellStatement::Ending;

    bool opensGroup(std::string_view rest) const
    {
        const std::string& word = m_word.text;
        return isAnyOf(rest.front(), "'\"`") || (rest.front() == '(' && word.ends_with('=')) ||
               (isAnyOf(rest.front(), "({[") && word.ends_with('$')) || (word.empty() && rest.starts_with("(("));
    }

    void separate(std::string_view rest)
    {
        const Ending ending = rest.starts_with("&&")   ? Ending::And
                              : rest.starts_with("||") ? Ending::Or
                              : rest.starts_with(";;") ? Ending::Branch
                              : rest.starts_with('|')  ? Ending::Pipe
                                                       : Ending::Plain;
        endStatement(ending);
        pass(ending == Ending::Plain || ending == Ending::Pipe ? 1 : 2);
        if (rest.starts_with('\n') && !m_documentEnd.empty())
            passDocument();
    }

    void passDocument()
    {
        const std::string mark = std::exchange(m_documentEnd, {});
        std::size_t at = m_at;
        for (bool isLast = false; !isLast && at < m_text.size(); at = endOfLine(m_text, at) + 1) {
            const std::string_view line = trimmed(m_text.substr(at, endOfLine(m_text, at) - at));
            // A job may hand its command to a container or a scheduler in this way.
            if (line.starts_with("--") || contains(line, " --"))
                return;
            isLast = line == mark;
        }
        if (at <= m_text.size())
            pass(at - m_at);
    }

    void step()
    {
        const std::string_view rest = m_text.substr(m_at);
        const char letter = rest.front();
        if (letter == '#' && m_word.text.empty()) {
            m_at = endOfLine(m_text, m_at);
        } else if (rest.starts_with("\\\n")) {
            pass(2);
        } else if (letter == '\\') {
            take(std::min<std::size_t>(2, rest.size()));
        } else if (opensGroup(rest)) {
            take(endOfGroup(m_text, m_at) - m_at);
        } else if (isAnyOf(letter, " \t\r")) {
            endWord();
            pass(1);
        } else if (isAnyOf(letter, m_isInTest && m_word.text != "]]" ? "\n;" : "\n;&|()") &&
                   (letter != '&' || !m_word.text.ends_with('>'))) {
            separate(rest);
        } else {
            take(1);
        }
    }

    void take(std::size_t letters)
    {
        if (m_word.text.empty())
            m_word.line = m_line;
        m_word.text += m_text.substr(m_at, letters);
        pass(letters);
    }

    void pass(std::size_t letters)
    {
        m_line += static_cast<int>(std::ranges::count(m_text.substr(m_at, letters), '\n'));
        m_at += letters;
    }

    void endWord()
    {
        ShellWord word = std::exchange(m_word, {});
        if (word.text.empty())
            return;
        if (std::exchange(m_namesEnd, word.text == "<<" || word.text == "<<-") ||
            (word.text.starts_with("<<") && !word.text.starts_with("<<<"))) {
            m_documentEnd = word.text;
            std::erase_if(m_documentEnd, [](char letter) { return isAnyOf(letter, "<-'\"\\"); });
        }
        if (std::exchange(m_namesFile, false))
            return;
        m_isInTest = word.text == "[[" || (m_isInTest && word.text != "]]");
        if (const std::size_t mark = word.text.find_first_not_of("012");
            mark <= 1 && isAnyOf(word.text[mark], "<>") && !m_isInTest)
            m_namesFile = isAnyOf(word.text.back(), "<>");
        else
            m_statement.words.push_back(std::move(word));
    }

    void endStatement(Ending ending)
    {
        endWord();
        m_isInTest = false;
        m_statement.ending = ending;
        if (!m_statement.words.empty() || ending == Ending::Branch)
            m_statements.push_back(std::exchange(m_statement, {}));
    }

    std::string_view m_text;
    std::size_t m_at = 0;
    int m_line;
    ShellWord m_word;
    bool m_namesFile = false; ///< the next word is where a redirection leads
    bool m_namesEnd = false;  ///< the next word is what ends a here-document
    bool m_isInTest = false;  ///< within [[ ]], where && and parentheses are words
    std::string m_documentEnd;
    ShellStatement m_statement;
    std::vector<ShellStatement> m_statements;
};

} // namespace

std::vector<ShellStatement> statementsOf(std::string_view text, int firstLine)
{
    return Lexer(text, firstLine).run();
}

std::size_t endOfGroup(std::string_view text, std::size_t start)
{
    const char opener = text[start];
    if (!isAnyOf(opener, "({["))
        return endOfQuotes(text, start);
    const char closer = opener == '(' ? ')' : opener == '[' ? ']' : '}';
    int depth = 0;
    for (std::size_t at = start; at < text.size(); ++at) {
        if (isAnyOf(text[at], "'\""))
            at = endOfQuotes(text, at) - 1;
        else if (text[at] == '#' && isAnyOf(text[at - 1], " \t\n"))
            at = endOfLine(text, at) - 1;
        else if (text[at] == opener)
            ++depth;
        else if (text[at] == closer && --depth == 0)
            return at + 1;
    }
    return text.size();
}

std::string onOneLine(std::string text)
{
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return text;
}

std::string shellWord(std::string_view text)
{
    const auto isPlain = [](unsigned char letter) {
        return letter < 0x80 && (std::isalnum(letter) != 0 || isAnyOf(static_cast<char>(letter), "_-+.,/:"));
    };
    if (!text.empty() && std::ranges::all_of(text, isPlain))
        return std::string(text);
    std::string word = "'";
    for (const char letter : text)
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return word + '\'';
}

} // namespace shardscope
