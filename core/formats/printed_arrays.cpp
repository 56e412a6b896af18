#include "core/formats/text_formats.h"

#include "core/base/limits.h"
#include "core/formats/delimited.h"
#include "core/formats/number_text.h"

#include <QRegularExpression>

namespace maskscope {
namespace {

constexpr auto notFound = std::string_view::npos;
constexpr std::string_view listWhitespace = " \t\r\n";
constexpr std::size_t maxListDepth = 16;
constexpr std::size_t contextBytes = 200;

/// A cell, also in Python syntax: np.float32(0.5), float('-inf'), -torch.inf, np.True_, "nan".
std::optional<double> parsePythonCell(std::string_view cell) {
    if (const auto value = parseCell(cell))
        return value;
    static const QRegularExpression pythonSyntax(
        R"((?:[\w.]*(?:float|int|bool|tensor)\w*\(|\b(?:np|jnp|numpy|torch|math)\.|["')]|_$))");
    return cell.size() > contextBytes ? std::nullopt : parseCell(decodeUtf8(cell).remove(pythonSyntax).toStdString());
}

std::string_view getListCell(std::string_view text, std::size_t begin) {
    const auto isCellByte = [](unsigned char byte) {
        return byte > ' ' && byte != ',' && byte != ';' && byte != '[' && byte != ']';
    };
    text.remove_prefix(begin);
    return {text.begin(), std::ranges::find_if_not(text, isCellByte)};
}

/// For a list that starts with a string or None: the index from which to look for other lists, or `notFound` if the
/// list also has numbers, and so is a matrix with an invalid cell.
std::size_t skipListOfStrings(std::string_view text, std::size_t index, Index depth) {
    for (Index openCount = depth; openCount > 0 && index < text.size(); ++index) {
        const char character = text[index];
        if (character == '"' || character == '\'') {
            for (++index; index < text.size() && text[index] != character; ++index)
                index += text[index] == '\\' ? 1 : 0;
        } else if (character == '[' || character == ']') {
            openCount += character == '[' ? 1 : -1;
            if (openCount > depth)
                return index;
        } else if (character >= '0' && character <= '9') {
            return notFound;
        }
    }
    return std::min(index, text.size());
}

/// Whether the bracket at `bracket` starts an index, a shape, a label or a marker such as "In [3]:".
bool isAnnotation(std::string_view text, std::size_t bracket) {
    static const QRegularExpression subscriptPrefix(R"((?:[\w\]]|Size\()\z)");
    static const QRegularExpression assignmentPrefix(R"([(:=]\s*\z)");
    static const QRegularExpression marker(R"(^\[ *\d+ *\])");
    static const QRegularExpression aloneOnLine(R"(^\[ *\d+ *\][ ,]*(?:[\r\n]|\z))");
    static const QRegularExpression frameSize(R"(^\[[\d,]+ rows? x )");
    const std::size_t begin = bracket - std::min<std::size_t>(bracket, 16);
    const QString before = decodeUtf8(text.substr(begin, bracket - begin));
    const QString after = decodeUtf8(text.substr(bracket, 32));
    if (before.contains(subscriptPrefix) || after.contains(frameSize))
        return true;
    const bool startsLine = before.section(u'\n', -1).trimmed().isEmpty();
    return after.contains(marker) && !before.contains(assignmentPrefix) && !(startsLine && after.contains(aloneOnLine));
}

/// Reads one nested list, checking as it goes that all lists of one depth are equally long.
class ListParser {
public:
    ListParser(std::string_view text, std::size_t start, const QString& name)
        : text_(text), name_(name), offset_(start) {
        do
            parseToken();
        while (!itemCounts_.empty());
    }

    [[nodiscard]] std::size_t getEndOffset() const { return offset_; }

    Shape shape;
    std::vector<float> values;
    bool hasOnlyBooleans = true;
    bool hasPoint = false;      ///< 1.0 or 1e9
    bool endsWithPoint = false; ///< "1.", which only NumPy and PyTorch print, and only for floats

private:
    [[nodiscard]] QString formatLocation() const {
        return translateText("%1, line %2", name_, 1 + std::ranges::count(text_.substr(0, offset_), '\n'));
    }

    void parseToken() {
        if (offset_ == text_.size())
            throwError("%1 is truncated: it ends before the closing bracket.", formatLocation());
        switch (text_[offset_]) {
        case '[': openList(); break;
        case ']': closeList(); break;
        case ';': startNextRow(); break;
        case '#': offset_ = std::min(text_.find('\n', offset_), text_.size()); return;
        case ',':
            if (std::exchange(followsComma_, true))
                throwError("%1 has an empty cell.", formatLocation());
            break;
        default:
            if (!listWhitespace.contains(text_[offset_]))
                return parseValue();
        }
        ++offset_;
    }

    void countItem() {
        if (++itemCounts_.back() > maxTokens)
            throwError("%1: a list has too many items; the limit is %2.", formatLocation(), formatInteger(maxTokens));
    }

    void openList() {
        if (itemCounts_.size() == maxListDepth || (!values.empty() && std::ssize(itemCounts_) == shape.size()))
            throwError("%1: the brackets are nested deeper than the numbers, or more than %2 deep.", formatLocation(),
                       maxListDepth);
        if (!itemCounts_.empty())
            countItem();
        itemCounts_.push_back(0);
        if (shape.size() < std::ssize(itemCounts_))
            shape.append(-1);
        followsComma_ = true;
    }

    void closeList() {
        const Index length = shape[std::ssize(itemCounts_) - 1];
        if (length < 0 && itemCounts_.back() == 0)
            throwError("%1 has an empty list.", formatLocation());
        if (length >= 0 && length != itemCounts_.back())
            throwError("%1 is ragged: a list has %2 items where the first has %3.", formatLocation(),
                       itemCounts_.back(), length);
        shape[std::ssize(itemCounts_) - 1] = itemCounts_.back();
        itemCounts_.pop_back();
        followsComma_ = false;
        if (itemCounts_.empty() && usesSemicolons_)
            shape.prepend(std::ssize(values) / length);
    }

    /// MATLAB and Julia write [1 0; 1 1].
    void startNextRow() {
        if (shape.size() != 1)
            throwError("%1: a semicolon is not allowed in a nested list.", formatLocation());
        if (std::ssize(values) > maxTokens * itemCounts_.back() && itemCounts_.back() > 0)
            throwError("%1 has too many rows; the limit is %2.", name_, formatInteger(maxTokens));
        usesSemicolons_ = false;
        closeList();
        openList();
        usesSemicolons_ = true;
    }

    void parseValue() {
        const std::string_view cell = getListCell(text_, offset_);
        const std::optional<double> value = parsePythonCell(cell);
        if (!value || !fitsFloat(*value))
            throwInvalidCell(cell.empty() ? text_.substr(offset_, 1) : cell, formatLocation());
        if (std::ssize(itemCounts_) != shape.size())
            throwError("%1 is ragged: expected a list, but found a number.", formatLocation());
        values.push_back(toFloat(*value));
        hasOnlyBooleans = hasOnlyBooleans && (cell.contains("ue") || cell.contains("se") || cell.back() == 'E');
        hasPoint = hasPoint || cell.contains('.') || !std::isfinite(*value);
        endsWithPoint = endsWithPoint || cell.back() == '.';
        countItem();
        offset_ += cell.size();
        followsComma_ = false;
    }

    std::string_view text_;
    const QString& name_;
    std::size_t offset_;
    std::vector<Index> itemCounts_; ///< of the items so far in each open list
    bool followsComma_ = false;
    bool usesSemicolons_ = false;
};

/// `before` and `after` are the text around the list.
DType inferListDType(const ListParser& list, const QString& before, const QString& after) {
    static const QRegularExpression dtypeArgument(R"(^[^\[)]*(?:\([^)]*\)[^\[)]*)*dtype=['"]?(?:\w+\.)*(\w+))");
    static const QRegularExpression tensorConstructor(R"((?i)(?:tensor|array)\(\s*$)");
    const QString dtypeName = dtypeArgument.match(after).captured(1);
    if (dtypeName.startsWith(u"bool") || (dtypeName.isEmpty() && list.hasOnlyBooleans))
        return DType::Bool;
    if (dtypeName == u"bfloat16")
        return DType::BFloat16;
    if (dtypeName == u"float16" || dtypeName == u"half")
        return DType::Float16;
    if (!dtypeName.isEmpty())
        return dtypeName.contains(u"int") || dtypeName == u"long" ? DType::Integer : DType::Float;
    // PyTorch and NumPy omit their default dtypes, so the number format determines the dtype.
    if (tensorConstructor.match(before).hasMatch())
        return list.hasPoint ? DType::Float : DType::Integer;
    return list.endsWithPoint ? DType::Float : DType::Unspecified;
}

void checkListContext(const QString& before, const QString& after, const QString& name) {
    // A list that is only an operand would be misread, since nothing is ever executed.
    static const QRegularExpression operatorPrefix(
        R"((?:~|\S *[*/+]|[\w=(] *-|tri[lu]\(|not\(|where\(|softmax\(|log\(|transpose\() *(?:[\w.]+\( *)*$)");
    static const QRegularExpression operatorSuffix(R"(^(?:[^\n\[()]*\))* *(?:\.[A-Za-z]|[*/+@&|<-]|[=!]=|> *\d))");
    if (operatorPrefix.match(before).hasMatch() || operatorSuffix.match(after).hasMatch())
        throwError("%1 is code that computes a matrix, and code is never run. Print the result and use that.", name);

    // In a table that could not be read, the labels "[" and "]" enclose numbers, and more numbers follow them.
    static const QRegularExpression trailingNumbers(R"(^(?:[ \t,;]+-?\d[\d.e-]*){2})");
    if (after.contains(trailingNumbers))
        throwError("%1 has numbers after a closing bracket, so it is neither a list nor a valid table.", name);
}

/// Rows that were printed one by one form one matrix.
std::vector<NdArray> stackRows(const std::vector<NdArray>& rows, const QString& name) {
    const Index columnCount = rows[0].shape[0];
    for (Index row = 0; row < std::ssize(rows); ++row)
        if (rows[row].shape[0] != columnCount)
            throwError("%1 is ragged: list %2 has %3 items where the first has %4.", name, row + 1, rows[row].shape[0],
                       columnCount);
    Matrix values(std::ssize(rows), columnCount);
    for (Index row = 0; row < values.rows(); ++row)
        rows[row].storage.readRows(0, values.middleRows(row, 1));
    return {NdArray::fromMatrix(StridedMatrix::fromMatrix(std::move(values), name, rows[0].storage.dtype))};
}

} // namespace

std::size_t findFirstList(std::string_view text, std::size_t searchBegin) {
    for (auto bracket = text.find('[', searchBegin); bracket != notFound; bracket = text.find('[', searchBegin)) {
        searchBegin = std::min(text.find_first_not_of("[ \t\r\n", bracket), text.size());
        const Index depth = std::ranges::count(text.substr(bracket, searchBegin - bracket), '[');
        const std::string_view cell = getListCell(text.substr(0, searchBegin + contextBytes), searchBegin);
        const bool startsWithNumber = parsePythonCell(cell).has_value();
        const bool startsWithString =
            cell.starts_with('"') || cell.starts_with('\'') || (depth == 1 && (cell == "None" || cell == "null"));
        if ((!startsWithNumber && !startsWithString && depth == 1) || isAnnotation(text, bracket))
            continue;
        if (startsWithNumber || !startsWithString)
            return bracket;
        searchBegin = skipListOfStrings(text, searchBegin, depth);
        if (searchBegin == notFound)
            return bracket;
    }
    return notFound;
}

std::vector<NdArray> parsePrintedArrays(std::string_view text, const QString& name) {
    static const QRegularExpression assignedName(R"(([A-Za-z_]\w*)["']?\s*[:=]\s*(?:[\w.]+\(\s*)?$)");
    std::vector<NdArray> matrices;
    std::vector<NdArray> rows;
    std::size_t parsedEnd = 0;
    for (std::size_t start = findFirstList(text); start != notFound; start = findFirstList(text, parsedEnd)) {
        const ListParser list(text, start, name);
        const std::size_t contextBegin = std::max(parsedEnd, start - std::min(start, contextBytes));
        const QString before = decodeUtf8(text.substr(contextBegin, start - contextBegin));
        const QString after = decodeUtf8(text.substr(list.getEndOffset(), contextBytes));
        checkListContext(before, after, name);
        std::vector<NdArray>& arrays = list.shape.size() > 1 ? matrices : rows;
        const Eigen::Map<const Vector> values(list.values.data(), std::ssize(list.values));
        arrays.push_back({.name = assignedName.match(before).captured(1),
                          .shape = list.shape,
                          .storage = StridedMatrix::fromMatrix(values, name, inferListDType(list, before, after))});
        parsedEnd = list.getEndOffset();
        if (std::ssize(arrays) > maxTokens)
            throwError("%1 contains more than %2 lists.", name, formatInteger(maxTokens));
    }
    const bool hasNamedRows = rows.size() > 1 && !rows[1].name.isEmpty();
    if (matrices.empty() && rows.size() > 1 && !hasNamedRows)
        return stackRows(rows, name);
    std::vector<NdArray>& arrays = matrices.empty() ? rows : matrices;
    assignUniqueNames(arrays);
    return arrays;
}

} // namespace maskscope
