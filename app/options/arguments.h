#pragma once

#include "core/base/error.h"

#include <QCommandLineParser>

namespace maskscope {

struct Option {
    const char* name;
    const char* valueName; ///< null for a switch
    QString help;          ///< empty for an option that is accepted only to explain why it does not apply
};

using Options = std::vector<Option>;
Options operator+(Options first, const Options& second);

inline const Options formatOption{{"format", "table|json", "Print a readable table (default) or JSON."}};

/// A command's parsed arguments. Every accessor throws Error, naming the option, for a value it cannot use.
class Arguments {
public:
    /// `argumentTexts` are those after the command's name.
    Arguments(const QStringList& argumentTexts, const Options& options, qsizetype maxPositionalCount);

    [[nodiscard]] bool hasOption(const char* name) const;
    [[nodiscard]] QString getText(const char* name, const QString& fallback = {}) const;
    [[nodiscard]] qint64 getInteger(const char* name, qint64 fallback, qint64 minValue = 0,
                                    qint64 maxValue = UINT32_MAX) const;
    [[nodiscard]] float getFloat(const char* name, float fallback, bool allowMinusInfinity = false) const;
    /// Splits a value such as "0,3" or "[0, 3]".
    [[nodiscard]] QStringList getList(const char* name) const;
    [[nodiscard]] std::uint32_t getSeed() const { return static_cast<std::uint32_t>(getInteger("seed", 0)); }
    [[nodiscard]] bool hasPositional() const { return !parser_.positionalArguments().isEmpty(); }
    /// The first positional argument; empty if there is none.
    [[nodiscard]] QString getPositional() const { return parser_.positionalArguments().value(0); }

    /// The enumerator whose value is the index of the option's text in `names`.
    template <typename Enum>
    [[nodiscard]] Enum getChoice(const char* name, const QStringList& names, Enum fallback = {}) const {
        return hasOption(name) ? static_cast<Enum>(getChoiceIndex(name, names)) : fallback;
    }
    [[nodiscard]] bool isJsonRequested() const { return getChoice<bool>("format", {"table", "json"}); }

    /// Throws if any of `names` is given; `reason` completes "--name …".
    void rejectOptions(std::initializer_list<const char*> names, const QString& reason) const;

    /// Records that an option which applies only to some files was applied to one.
    void markUsed(const char* name) const { usedOptions_.append(name); }
    /// Throws if `name` is given but not marked as used; `reason` completes "--name …".
    void rejectIfUnused(const char* name, const QString& reason) const;

    /// The positional arguments, and the value of every option but --out that can name a FILE.
    [[nodiscard]] QStringList getInputPaths() const { return inputPaths_; }

private:
    [[nodiscard]] qsizetype getChoiceIndex(const char* name, const QStringList& names) const;

    QCommandLineParser parser_;
    QStringList inputPaths_;
    mutable QStringList usedOptions_;
};

QString formatOptionsHelp(const Options& options);

} // namespace maskscope
