#include "flexpath/adios2/attributes.h"

#include <cstring>

namespace cairn
{
namespace
{

template <class T> std::string_view bytes_of(const core::Attribute<T> &attribute, std::string &)
{
    const T *first =
        attribute.m_IsSingleValue ? &attribute.m_DataSingleValue : attribute.m_DataArray.data();

    return {reinterpret_cast<const char *>(first), attribute.m_Elements * sizeof(T)};
}

std::string_view bytes_of(const core::Attribute<std::string> &attribute, std::string &joined)
{
    if (attribute.m_IsSingleValue)
        return whole_text(attribute.m_Name, attribute.m_DataSingleValue);
    for (const std::string &text : attribute.m_DataArray)
        joined.append(whole_text(attribute.m_Name, text), text.size() + 1);
    return joined;
}

dialect_trait trait_of(const core::AttributeBase &attribute)
{
    if (attribute.m_Type == DataType::Char)
        return DIALECT_CHAR;
    if (attribute.m_IsSingleValue)
        return DIALECT_PLAIN;
    if (attribute.m_Type == DataType::String)
        return DIALECT_TEXTS;
    return attribute.m_Elements == 1 ? DIALECT_ARRAY : DIALECT_PLAIN;
}

template <class T> void read_elements(std::string_view bytes, std::vector<T> &elements)
{
    elements.resize(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char *>(elements.data()), bytes.size());
}

void read_elements(std::string_view bytes, std::vector<std::string> &texts)
{
    while (!bytes.empty()) {
        texts.emplace_back(bytes.substr(0, bytes.find('\0')));
        bytes.remove_prefix(std::min(texts.back().size() + 1, bytes.size()));
    }
}

} // namespace

const char *whole_text(const std::string &name, const std::string &text)
{
    if (text.find('\0') != std::string::npos)
        refuse("the string " + quoted(name) + " has a NUL in it; put such bytes as an array");
    return text.c_str();
}

void Traits::put(cairn_publisher *out, const std::string &name, dialect_trait trait)
{
    auto found = known.find(name);

    if (trait == (found == known.end() ? DIALECT_PLAIN : found->second))
        return;
    check(dialect_put_trait(out, name.c_str(), trait));
    known[name] = trait;
}

bool Attributes::is_news(const std::string &name, cairn_kind kind, dialect_trait trait,
                         std::string_view bytes)
{
    Value &last = known[name];

    if (last.kind == kind && last.trait == trait && last.bytes == bytes)
        return false;
    last = {kind, trait, std::string(bytes)};
    return true;
}

void Attributes::put_all(const core::IO &io, cairn_publisher *out, Traits &traits)
{
    for (const auto &[name, owned] : io.m_Attributes) {
        const core::AttributeBase &attribute = *owned;
        dialect_trait trait = trait_of(attribute);
        cairn_kind kind = trait == DIALECT_TEXTS ? CAIRN_UINT8 : kind_of(attribute.m_Type);
        std::string joined;
        std::string_view bytes;

        with_type(attribute.m_Type, [&](auto sample) {
            bytes =
                bytes_of(static_cast<const core::Attribute<decltype(sample)> &>(attribute), joined);
        });
        if (!is_news(name, kind, trait, bytes))
            continue;

        size_t count = kind == CAIRN_STRING ? 1 : bytes.size() / cairn_kind_size(kind);
        cairn_status status = cairn_put_attribute(out, name.c_str(), kind, count, bytes.data());

        if (status != CAIRN_OK)
            known.erase(name);
        check(status);
        traits.put(out, name, trait);
    }
}

void Attributes::define(core::IO &io, const cairn_variable &attribute, dialect_trait trait)
{
    const auto *first = static_cast<const char *>(attribute.value);
    std::string name = attribute.name;
    std::string_view bytes(first, attribute.kind == CAIRN_STRING
                                      ? strlen(first) + 1
                                      : attribute.shape[0] * cairn_kind_size(attribute.kind));
    DataType type = trait == DIALECT_TEXTS ? DataType::String : type_of(attribute.kind, trait);
    auto old = io.m_Attributes.find(name);

    if (!is_news(name, attribute.kind, trait, bytes) && old != io.m_Attributes.end())
        return;
    /* Where it can, it is changed in place, so that the program's handle to it lasts. */
    if (old != io.m_Attributes.end() &&
        (old->second->m_Type != type || !old->second->m_AllowModification))
        io.RemoveAttribute(name);
    with_type(type, [&](auto sample) {
        using T = decltype(sample);
        std::vector<T> elements;

        read_elements(bytes, elements);
        if (elements.size() == 1 && trait != DIALECT_ARRAY && trait != DIALECT_TEXTS)
            io.DefineAttribute<T>(name, elements[0], "", "/", true);
        else
            io.DefineAttribute<T>(name, elements.data(), elements.size(), "", "/", true);
    });
}

} // namespace cairn
