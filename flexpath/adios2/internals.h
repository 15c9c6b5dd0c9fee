/* The classes of ADIOS2 that an engine needs, and whose headers ADIOS2 does not install.
 *
 * Its plugin interface alone cannot carry spans, block selections, extremes, a stream's name or its
 * communicator. So these declarations repeat the order and types of the library's members and
 * virtual functions, as far as the last that we use. Functions without a body are the library's.
 * They hold for MATCHED_VERSION only, and plugin.cpp refuses any other. */
#ifndef FLEXPATH_ADIOS2_INTERNALS_H
#define FLEXPATH_ADIOS2_INTERNALS_H

#pragma GCC visibility push(default)

#include <adios2/plugin/PluginEngineInterface.h>

#include <functional>
#include <set>
#include <unordered_map>
#include <unordered_set>

#define MATCHED_VERSION "2.12.1"

extern "C" {
extern const char adios2_version_str[];
void adios2_available_features(size_t *count, const char *const **names);
}

namespace adios2::helper
{

class CommImpl;

class Comm
{
  public:
    enum class Op {
        Max = 1
    };

    Comm(Comm &&) noexcept;
    ~Comm();
    Comm Duplicate(const std::string &hint = {}) const;
    Comm World(const std::string &hint = {}) const;
    int Rank() const;
    int Size() const;
    bool IsMPI() const;

    CommImpl *m_Impl;
};

class CommImpl
{
  public:
    enum class Datatype {
        Int = 3,
        UnsignedChar = 5
    };

    virtual ~CommImpl() = 0;
    virtual void Free() = 0;
    virtual void Duplicate() = 0;
    virtual void Split() = 0;
    virtual void World() = 0;
    virtual void GroupByShm() = 0;
    virtual void Rank() = 0;
    virtual void Size() = 0;
    virtual void IsMPI() = 0;
    virtual void Barrier(const std::string &hint) const = 0;
    virtual void Allgather() = 0;
    virtual void Allgatherv() = 0;
    virtual void Allreduce(const void *mine, void *all, size_t count, Datatype, Comm::Op,
                           const std::string &hint) const = 0;
    virtual void Bcast(void *data, size_t count, Datatype, int root,
                       const std::string &hint) const = 0;
    virtual void Gather(const void *mine, size_t count, Datatype, void *all, size_t each, Datatype,
                        int root, const std::string &hint) const = 0;
};

Comm CommDummy();

} // namespace adios2::helper

namespace adios2::core
{

class Engine;
class Group;
class Operator;
class VariableStruct;

class VariableBase
{
  public:
    virtual ~VariableBase();

    const std::string m_Name;
    DataType m_Type;
    size_t m_ElementSize;
    bool m_WriteData;
    MemorySpace m_MemSpace;
    ShapeID m_ShapeID;
    size_t m_BlockID;
    SelectionType m_SelectionType;
    bool m_SingleValue;
    Dims m_Shape, m_Start, m_Count, m_MemoryStart, m_MemoryCount;
    bool m_ReadAsJoined, m_ReadAsLocalValue, m_RandomAccess, m_FirstStreamingStep;
    std::vector<std::shared_ptr<Operator>> m_Operations;
    size_t m_AvailableStepsStart, m_AvailableStepsCount, m_StepsStart, m_StepsCount;
    size_t m_JoinedDimPos, m_IndexStart;
    Engine *m_Engine;
    Accuracy m_AccuracyRequested, m_AccuracyProvided;
    std::map<size_t, std::vector<size_t>> m_AvailableStepBlockIndexOffsets;
    std::map<size_t, Dims> m_AvailableShapes;
    std::set<std::string> m_PrefixedVariables, m_PrefixedAttributes;
    bool m_ConstantDims;
    unsigned int m_DeferredCounter;
};

template <class T> class Span
{
  public:
    std::pair<size_t, size_t> m_MinMaxMetadataPositions;
    size_t m_PayloadPosition;
    int m_BufferIdx;
    T m_Value;
    Engine *m_Engine;
    size_t m_Size;
};

template <class T> class Variable : public VariableBase
{
  public:
    T *m_Data;
    T m_Min, m_Max, m_Value;
    std::vector<char> m_BlocksInfo;
    std::map<size_t, Span<T>> m_BlocksSpan;
};

class AttributeBase
{
  public:
    virtual ~AttributeBase();

    const std::string m_Name;
    DataType m_Type;
    size_t m_Elements;
    bool m_IsSingleValue;
    bool m_AllowModification;
};

template <class T> class Attribute : public AttributeBase
{
  public:
    std::vector<T> m_DataArray;
    T m_DataSingleValue;
};

class ADIOS
{
  public:
    const std::string m_HostLanguage;
    std::unordered_multimap<std::string, char> m_StructDefinitions;
    helper::Comm m_Comm;
};

class IO
{
  public:
    using MakeEngine =
        std::function<std::shared_ptr<Engine>(IO &, const std::string &, Mode, helper::Comm)>;
    struct EngineFactoryEntry {
        MakeEngine MakeReader, MakeWriter;
        std::function<void()> MakeReaderWithMD;
    };

    static void RegisterEngine(const std::string &type, EngineFactoryEntry entry);

    template <class T>
    Variable<T> &DefineVariable(const std::string &name, const Dims &shape, const Dims &start,
                                const Dims &count, bool constant);
    template <class T>
    Attribute<T> &DefineAttribute(const std::string &name, const T *array, size_t count,
                                  const std::string &variable, std::string separator, bool changes);
    template <class T>
    Attribute<T> &DefineAttribute(const std::string &name, const T &value,
                                  const std::string &variable, std::string separator, bool changes);
    bool RemoveVariable(const std::string &name) noexcept;
    bool RemoveAttribute(const std::string &name) noexcept;

    ADIOS *m_ADIOS;
    std::shared_ptr<Group> m_Gr;
    const std::string m_Name, m_HostLanguage;
    ArrayOrdering m_ArrayOrder;
    Params m_Parameters;
    std::vector<Params> m_TransportsParameters;
    std::string m_EngineType;
    bool m_ReadStreaming;
    size_t m_EngineStep;
    std::unordered_map<std::string, vParams> m_VarOpsPlaceholder;
    bool m_IsPrefixedNames, m_InConfigFile, m_IsDeclared;
    IOMode m_IOMode;
    std::unordered_map<std::string, std::unique_ptr<VariableBase>> m_Variables;
#ifdef ADIOS2_HAVE_DERIVED_VARIABLE
    std::unordered_map<std::string, std::unique_ptr<VariableBase>> m_VariablesDerived;
#endif
    std::map<std::string, std::unique_ptr<AttributeBase>> m_Attributes;
    std::map<std::string, std::shared_ptr<Engine>> m_Engines;
};

/* Where we neither call nor override a function, its result is declared void. */
class Engine
{
  public:
    Engine(std::string type, IO &io, const std::string &name, Mode mode, helper::Comm comm);
    void Close(int transport);

    virtual ~Engine();
    virtual void GetMetadata(char **, size_t *);
    virtual StepStatus BeginStep(StepMode mode, float timeout);
    virtual size_t CurrentStep() const;
    virtual void EndStep();
    virtual void PerformPuts();
    virtual void PerformGets();
    virtual void PerformDataWrite();
    virtual void Flush(int transport);
    virtual size_t DebugGetDataBufferSize() const;
    virtual MinVarInfo *MinBlocksInfo(const VariableBase &, size_t) const
    {
        return nullptr;
    }
    virtual MinVarInfo *MinBlockInfo(const VariableBase &, size_t, size_t, size_t) const
    {
        return nullptr;
    }
    virtual bool VarShape(const VariableBase &, size_t, Dims &) const
    {
        return false;
    }
    virtual bool VariableMinMax(const VariableBase &, size_t, MinMaxStruct &)
    {
        return false;
    }
    virtual std::string VariableExprStr(const VariableBase &)
    {
        return {};
    }
    virtual void NotifyEngineAttribute(std::string, DataType) noexcept;
    virtual void NotifyEngineAttribute(std::string, AttributeBase *, void *) noexcept;
    virtual void NotifyEngineNoVarsQuery();
    virtual void EnterComputationBlock() noexcept;
    virtual void ExitComputationBlock() noexcept;
    virtual void Init();
    virtual void InitParameters();
    virtual void InitTransports();
#define DECLARE(T) virtual void DoPut(Variable<T> &, Span<T> &, bool, const T &);
    ADIOS2_FOREACH_PRIMITIVE_STDTYPE_1ARG(DECLARE)
#undef DECLARE
#define DECLARE(T)                                                                                 \
    virtual void DoPutSync(Variable<T> &, const T *);                                              \
    virtual void DoPutDeferred(Variable<T> &, const T *);                                          \
    virtual size_t PutCount(Variable<T> &);
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE
    virtual void DoPutStructSync(VariableStruct &, const void *);
    virtual void DoPutStructDeferred(VariableStruct &, const void *);
#define DECLARE(T)                                                                                 \
    virtual void DoGetSync(Variable<T> &, std::add_pointer_t<T>);                                  \
    virtual void DoGetDeferred(Variable<T> &, std::add_pointer_t<T>);                              \
    virtual void DoGetBlockSync(Variable<T> &);                                                    \
    virtual void DoGetBlockDeferred(Variable<T> &);
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE
#define DECLARE(T)                                                                                 \
    virtual void DoGetSync(Variable<T> &, std::add_pointer_t<T>, const Selection &);               \
    virtual void DoGetDeferred(Variable<T> &, std::add_pointer_t<T>, const Selection &);
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE
    virtual void DoGetStructSync(VariableStruct &, void *);
    virtual void DoGetStructDeferred(VariableStruct &, void *);
    virtual void DoClose(int transport) = 0;
    virtual void DestructorClose(bool verbose) noexcept;
#define DECLARE(T)                                                                                 \
    virtual void DoAllStepsBlocksInfo(const Variable<T> &) const;                                  \
    virtual void DoAllRelativeStepsBlocksInfo(const Variable<T> &) const;                          \
    virtual void DoBlocksInfo(const Variable<T> &, size_t) const;
    ADIOS2_FOREACH_STDTYPE_1ARG(DECLARE)
#undef DECLARE
    virtual void DoAllStepsBlocksInfoStruct(const VariableStruct &) const;
    virtual void DoAllRelativeStepsBlocksInfoStruct(const VariableStruct &) const;
    virtual void DoBlocksInfoStruct(const VariableStruct &, size_t) const;
#define DECLARE(T, LABEL)                                                                          \
    virtual std::add_pointer_t<T> DoBufferData_##LABEL(int, size_t, size_t) noexcept;
    ADIOS2_FOREACH_PRIMITVE_STDTYPE_2ARGS(DECLARE)
#undef DECLARE
    virtual size_t DoSteps() const;
    virtual void DoGetAbsoluteSteps(const VariableBase &, std::vector<size_t> &) const;

    const std::string m_EngineType;
    IO &m_IO;
    const std::string m_Name;
    const Mode m_OpenMode;
    bool m_OperatorNameQuery;
    helper::Comm m_Comm;
    const UserOptions &m_UserOptions;
    StepStatus m_AdvanceStatus;
    bool m_IsClosed;
    size_t m_Steps;
    bool m_IsOpen, m_FailVerbose, m_WriterDefinitionsLocked, m_ReaderSelectionsLocked;
    bool m_BetweenStepPairs;
    std::unordered_set<const VariableBase *> m_CreatedVars;
};

} // namespace adios2::core

namespace adios2::plugin
{

/* What IO::Open makes for the engine "Plugin". */
class PluginEngine : public core::Engine
{
  public:
    struct Impl {
        std::function<void()> m_HandleCreate, m_HandleDestroy;
        PluginEngineInterface *m_Plugin;
    };

    PluginEngine(core::IO &io, const std::string &name, Mode mode, helper::Comm comm);
    ~PluginEngine() override;
    void DoClose(int transport) override;

    Impl *m_Impl;
};

} // namespace adios2::plugin

#pragma GCC visibility pop
#endif
